import json

import pytest

import ssdd_eval
from ssdd_client.cli import options
from ssdd_eval.reading.conventions import ANGLES, BOX_FORMATS


def test_json_is_the_librarys_report(ssdd_command, sample, demo, demo_path, monkeypatch):
    monkeypatch.setenv("SSDD_DATA", str(demo_path))
    run = ssdd_command("score", sample, "--task", "bbox", "--json")
    assert (run.status, run.err) == (0, "")
    assert json.loads(run.out) == ssdd_eval.evaluate(sample, demo, "bbox").to_dict()


def test_reading_options_and_subsets_reach_the_evaluator(ssdd_command, sample, demo, demo_path, tmp_path):
    right = ssdd_eval.evaluate(sample, demo, "bbox").to_dict()["subsets"]["all"]["AP"]
    rows = json.loads(sample.read_text())
    for row in rows:
        x, y, width, height = row["bbox"]
        row["bbox"] = [x, y, x + width, y + height]
    sample.write_text(json.dumps(rows))
    (tmp_path / "list").write_text("\n".join(demo.test.names))
    given = ["--box-format", "xyxy", "--subset", f"mine={tmp_path / 'list'}", "--data", demo_path]
    run = ssdd_command("score", sample, "--task", "bbox", "--json", *given)
    assert json.loads(run.out)["subsets"]["mine"]["AP"] == pytest.approx(right)


def test_a_refused_file_exits_with_2(ssdd_command, sample, demo_path):
    sample.write_text("[]")
    run = ssdd_command("score", sample, "--task", "bbox", "--data", demo_path, "--json")
    assert (run.status, run.out) == (2, "")
    assert run.err.startswith("Refused: ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--task", "bbox"], "--data"),
        (["--task", "boxes", "--data", "."], "'boxes' is not one of"),
        (["--task", "bbox", "--data", "absent"], "absent does not exist"),
        (["--task", "bbox", "--data", ".", "--subset", "mine"], "NAME=FILE"),
    ],
)
def test_any_other_failure_exits_with_1(ssdd_command, sample, arguments, message):
    run = ssdd_command("score", sample, *arguments)
    assert (run.status, run.out) == (1, "")
    assert message in run.err


def test_compare_says_which_is_better(ssdd_command, sample, demo, demo_path, tmp_path):
    worse = tmp_path / "worse.json"
    worse.write_text(json.dumps(json.loads(sample.read_text())[::2]))
    given = ["--task", "bbox", "--data", demo_path]
    for pair, verdict in {
        (sample, worse): "A is better",
        (worse, sample): "B is better",
        (sample, sample): "cannot tell",
    }.items():
        rows = ssdd_command("compare", *pair, *given).out.splitlines()
        assert next(row for row in rows if row.startswith("all ")).endswith(verdict)
    run = ssdd_command("compare", sample, worse, *given, "--json")
    assert json.loads(run.out) == ssdd_eval.compare(sample, worse, demo, "bbox").to_dict()


@pytest.mark.parametrize("task", ssdd_eval.TASKS.values(), ids=ssdd_eval.TASKS)
def test_every_task_is_scored_and_compared_by_its_own_metrics(ssdd_command, demo, demo_path, tmp_path, task):
    file = tmp_path / "predictions"
    file.write_bytes(task.sample(demo))
    given = ["--task", task.name, "--data", demo_path]
    lines = ssdd_command("score", file, *given).out.splitlines()
    tables = lines[lines.index("") :]
    assert max(map(len, tables)) <= 80
    assert {*task.metrics, *(count.key for count in task.counts)} <= set(" ".join(tables).split())
    metrics, ranking = ssdd_eval.evaluate(file, demo, task.name).subsets["all"], task.ranking_metric
    value, low, high = (
        f"{100 * number:.1f}" for number in (metrics[ranking.key], *metrics[ranking.interval_key])
    )
    assert tables[2].split()[:4] == ["all", value, f"[{low},", f"{high}]"]
    assert f"{ranking.key} of A" in ssdd_command("compare", file, file, *given).out


def test_the_threshold_reaches_the_evaluator(ssdd_command, demo, demo_path, tmp_path):
    file = tmp_path / "masks.json"
    file.write_bytes(ssdd_eval.TASKS["segm"].sample(demo))
    given = ["--data", demo_path, "--threshold", "0.8", "--json"]
    expected = ssdd_eval.evaluate(file, demo, "semantic", threshold=0.8).to_dict()
    assert "0.8" in expected["read_as"]
    assert json.loads(ssdd_command("score", file, "--task", "semantic", *given).out) == expected
    assert json.loads(ssdd_command("compare", file, file, "--task", "semantic", *given).out)["b"] == expected
    scored = json.loads(ssdd_command("score", file, "--task", "segm", *given).out)
    compared = json.loads(ssdd_command("compare", file, file, "--task", "segm", *given).out)
    for report in (scored, compared["a"], compared["b"]):
        assert {metrics["F1_threshold"] for metrics in report["subsets"].values()} == {0.8}


def test_export_writes_a_format_of_the_task_and_names_them_for_any_other(
    ssdd_command, demo, demo_path, tmp_path
):
    given = ["export", tmp_path / "out", "--task", "semantic", "--data", demo_path, "--format"]
    refused = ssdd_command(*given, "coco")
    assert (refused.status, refused.err.endswith("It has: png.\n")) == (1, True)
    assert ssdd_command(*given, "png").status == 0
    assert ssdd_eval.evaluate(tmp_path / "out/masks/test", demo, "semantic").subsets["all"]["IoU"] == 1


def test_the_choices_are_the_evaluators(ssdd_command):
    assert tuple(ssdd_eval.TASKS) == options.TASKS
    assert tuple(BOX_FORMATS) == options.BOX_FORMATS
    assert tuple(ANGLES) == options.ANGLES
    export_help = ssdd_command("export", "--help").out
    assert all(format in export_help for task in ssdd_eval.TASKS.values() for format in task.export_formats)
    score_help = " ".join(ssdd_command("score", "--help").out.split())
    assert f"Default: {ssdd_eval.TASKS['semantic'].default_threshold}." in score_help
