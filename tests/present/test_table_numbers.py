"""The numbers of a paper's table, from the Python call."""

import json
import statistics

import numpy as np
import pytest

import ssdd_eval
from ssdd_eval import TASKS, Refusal, SSDDError, evaluate, load_dataset
from ssdd_eval.datasets import sample_predictions
from ssdd_eval.present.method_table import make_table
from ssdd_eval.statistics.differences import paired_difference
from ssdd_eval.statistics.estimates import mean_of_runs
from tests.evaluator import oracle
from tests.evaluator.generated import DETECTION_TASKS, generate
from tests.present.made_up import method

BBOX = TASKS["bbox"]


@pytest.fixture(scope="module")
def seeds(demo):
    return [sample_predictions(demo, "bbox", seed) for seed in range(4)]


def cells(table, row=0):
    return table.to_dict()["rows"][row]["cells"]


@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_every_cell_is_pycocotools_on_each_file_and_averaged(task, tmp_path):
    case, random = generate(2, task), np.random.default_rng(0)
    runs = [
        [{**row, "score": random.random()} for row in case.rows if random.random() < 0.8] for _ in range(5)
    ]
    files = [tmp_path / f"{number}.json" for number in range(5)]
    for file, rows in zip(files, runs, strict=True):
        file.write_text(json.dumps(rows))
    keys = [f"{subset}.{key}" for subset in case.dataset.subsets for key in oracle.COCO_KEYS]
    table = ssdd_eval.table({"A": files[:3], "B": files[3:]}, case.dataset, task, columns=keys, against="B")

    for subset, chosen in case.dataset.subsets.items():
        images = oracle.images_of(case.dataset, chosen)
        stats = np.array([oracle.cocoeval(task, images, case.ships, rows).stats for rows in runs])
        for key, values in zip(oracle.COCO_KEYS, stats.T, strict=True):
            a, b = (cells(table, row)[f"{subset}.{key}"] for row in (0, 1))
            found = [a["mean"], a["sd"], b["mean"], b["sd"], a["difference"]]
            if values[0] < 0:
                assert found == [None] * 5
                continue
            of_a, of_b = values[:3], values[3:]
            expected = [
                of_a.mean(),
                of_a.std(ddof=1),
                of_b.mean(),
                of_b.std(ddof=1),
                of_a.mean() - of_b.mean(),
            ]
            assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_each_usual_column_has_the_mean_and_the_one_paired_test(demo, task):
    reports = [evaluate(task.sample(demo, seed), demo, task.name, bootstrap=50) for seed in range(3)]
    table = ssdd_eval.table({"A": reports[:2], "B": reports[2]}, task=task.name, against="B")
    assert list(cells(table)) == list(task.table_columns)
    for column, cell in cells(table).items():
        subset, key = column.split(".")
        a, b = (
            mean_of_runs(each.estimate(subset, key) for each in part) for part in (reports[:2], reports[2:])
        )
        test = paired_difference(a, b)
        assert (cell["mean"], cell["difference"], cell["p_value"]) == (a.mean, test.value, test.p_value)
        assert cell["difference_interval"] == (test.interval and list(test.interval))
    assert any(cell["p_value"] for cell in cells(table).values())
    assert all(cell["difference"] is cell["sd"] is None for cell in cells(table, 1).values())


def test_runs_may_be_files_rows_arrays_or_reports(demo, seeds, tmp_path):
    (tmp_path / "0.json").write_bytes(seeds[0])
    outputs = {demo.test.names[0]: {"boxes": np.array([[40, 60, 90, 120]]), "scores": np.array([0.9])}}
    runs = [tmp_path / "0.json", json.loads(seeds[1]), outputs, evaluate(seeds[2], demo)]
    scores = [evaluate(each, demo).subsets["all"]["AP"] for each in (*seeds[:2], outputs, seeds[2])]
    rows = {"All": runs, "Found": tmp_path.glob("*.json")} | {str(at): run for at, run in enumerate(runs)}
    table = ssdd_eval.table(rows, demo)
    means = [row["cells"]["all.AP"]["mean"] for row in table.to_dict()["rows"]]
    assert means == pytest.approx([statistics.mean(scores), scores[0], *scores])


def test_the_same_predictions_are_one_run_however_they_are_packed(demo, seeds):
    table = ssdd_eval.table({"A": [seeds[0], json.loads(seeds[0]), seeds[1]], "B": seeds[1]}, demo)
    assert [row["runs"] for row in table.to_dict()["rows"]] == [2, 1]
    assert table.warnings[:2] == [
        '"A, run 1" and "A, run 2" hold the same predictions, so they are one run of "A".',
        '"B, run 1" of "B" is also a run of "A".',
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "all.AP,harbour.AP"}, 'no column "harbour.AP".*The subsets are all, inshore'),
        ({"against": "C"}, 'No single row is named "C". The rows are "A"'),
        ({"costs": {"A": {"watts": 1}}}, "The costs are parameters, gflops, fps"),
        ({"costs": {"A": {"fps": float("nan")}}}, "must be a number"),
        ({"rows": {"A": []}}, '"A" has no runs'),
        ({"rows": {}}, "no methods"),
        ({"rows": ["a.json"]}, "Give the rows by name"),
        ({"dataset": None}, "needs the dataset"),
    ],
)
def test_a_mistake_is_named(demo, seeds, options, message):
    with pytest.raises(SSDDError, match=message):
        ssdd_eval.table(**{"rows": {"A": seeds[0]}, "dataset": demo, **options})


def test_a_saved_report_gives_means_but_no_test(demo, seeds):
    rows = {"A": json.loads(json.dumps(evaluate(seeds[0], demo).to_dict())), "B": seeds[0]}
    table = ssdd_eval.table(rows, demo)
    assert cells(table, 0) == cells(table, 1)
    with pytest.raises(SSDDError, match="holds only scores"):
        ssdd_eval.table(rows, demo, against="B")


def test_a_refusal_says_which_run(demo, seeds):
    with pytest.raises(Refusal, match=r'^"A, run 2": '):
        ssdd_eval.table({"A": [seeds[0], b"{"]}, demo)


def test_runs_that_were_not_scored_alike_are_refused_with_the_cause(demo, demo_path, seeds, tmp_path):
    (tmp_path / "few").write_text("\n".join(demo.test.names[:5]))
    other_subsets = load_dataset(demo_path, subsets={"inshore": tmp_path / "few"})
    case = generate(0, "bbox")
    for report, cause in (
        (evaluate(seeds[1], other_subsets), "different subsets"),
        (evaluate(case.rows, case.dataset), "different labels"),
        (evaluate(sample_predictions(demo, "rbox"), demo, "rbox"), "task rbox, not bbox"),
    ):
        with pytest.raises(SSDDError, match=cause):
            ssdd_eval.table({"A": seeds[0], "B": report}, demo)
    with pytest.raises(SSDDError, match=r"not at the threshold 0\.5"):
        ssdd_eval.table({"A": seeds[0], "B": evaluate(seeds[1], demo)}, demo, threshold=0.5)


def best(table):
    return [[cell.is_best for cell in row.cells] for row in table.rows]


def test_the_best_is_judged_as_printed_and_in_the_metrics_direction():
    methods = [method(name, score, task="rbox") for name, score in (("A", 0.7004), ("B", 0.6996), ("C", 0.5))]
    table = make_table(TASKS["rbox"], methods, "AP,angle_error,F1_threshold")
    assert best(table) == [[True, False, False], [True, False, False], [False, True, False]]
    assert best(make_table(BBOX, [method("A", 0.7)], "AP")) == [[False]]


def test_costs_are_shown_where_stated_and_speeds_on_unlike_hardware_have_no_best():
    a = method("A", 0.7, 0.71, parameters=9, fps=80, hardware="GPU")
    table = make_table(BBOX, [a, method("B", 0.6, parameters=0.66, fps=20, hardware="gpu"), method("C", 0.5)])
    assert [column.key for column in table.columns[-3:]] == ["offshore.AP", "parameters", "fps"]
    assert [row[-2:] for row in best(table)] == [[False, True], [True, False], [False, False]]
    unlike = make_table(BBOX, [a, method("B", 0.6, fps=20, hardware="CPU")], "fps")
    assert best(unlike) == [[False], [False]]
    assert "different hardware" in unlike.text()


def test_a_column_may_be_a_metric_or_a_subset_alone_in_any_case():
    table = make_table(BBOX, [method("A", 0.7)], "ap50, inshore,Offshore.APs,all.AP50,FPS,")
    assert list(cells(table)) == ["all.AP50", "inshore.AP", "offshore.APS", "fps"]
