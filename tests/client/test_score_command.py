import json

import pytest

import ssdd_eval
from ssdd_client.cli import options
from ssdd_client.cli.output import interval, percent
from ssdd_eval.export import FORMATS


def test_json_is_the_librarys_report(ssdd_command, sample, demo, demo_path, monkeypatch):
    monkeypatch.setenv("SSDD_DATA", str(demo_path))
    run = ssdd_command("score", sample, "--task", "bbox", "--json")
    assert (run.status, run.err) == (0, "")
    assert json.loads(run.out) == ssdd_eval.evaluate(sample, demo, "bbox").to_dict()


def test_the_table_fits_a_terminal_and_shows_every_metric(ssdd_command, sample, demo, demo_path):
    lines = ssdd_command("score", sample, "--task", "bbox", "--data", demo_path).out.splitlines()
    metrics = ssdd_eval.evaluate(sample, demo, "bbox").to_dict()["subsets"]["all"]
    tables = lines[lines.index("") :]
    assert max(map(len, tables)) <= 80
    assert set(metrics) - set(" ".join(tables).split()) == {"AP_ci"}
    low, high = metrics["AP_ci"]
    assert tables[2].split()[:4] == [
        "all",
        f"{100 * metrics['AP']:.1f}",
        f"[{100 * low:.1f},",
        f"{100 * high:.1f}]",
    ]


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


def test_a_difference_that_rounds_to_nothing_has_no_sign():
    assert (percent(-0.0002, "+"), interval([-0.0004, 0.012], "+")) == ("0.0", "[0.0, +1.2]")


def test_the_choices_are_the_evaluators():
    assert tuple(ssdd_eval.TASKS) == options.TASKS
    assert tuple(ssdd_eval.BOX_FORMATS) == options.BOX_FORMATS
    assert tuple(ssdd_eval.ANGLES) == options.ANGLES
    assert tuple(FORMATS) == options.EXPORT_FORMATS
