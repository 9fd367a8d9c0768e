"""What every task promises to the code that knows no task by name."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from ssdd_eval import TASKS, DatasetError, Refusal, SSDDError, compare, evaluate, read_predictions


@pytest.mark.parametrize("name", TASKS)
def test_a_report_has_the_metrics_and_counts_that_its_task_describes(demo, name):
    task = TASKS[name]
    comparison = compare(task.sample(demo), task.sample(demo, seed=1), demo, name, bootstrap=20)
    report, ranking = comparison.a, task.ranking_metric
    assert report.subsets["all"].keys() == {*task.metrics, ranking.interval_key}
    assert report.tallies().keys() == {count.key for count in task.counts} <= report.errors()["all"].keys()
    assert {len(counts) for counts in report.tallies().values()} == {len(demo.test.names)}
    shown = [
        *task.headline_metrics,
        *(metric for columns in task.board_columns.values() for metric in columns),
    ]
    assert set(shown) <= set(task.metrics.values())

    result = json.loads(json.dumps(comparison.to_dict(), allow_nan=False))["subsets"]["all"]
    assert result[f"{ranking.key}_a"] == report.subsets["all"][ranking.key]
    assert result["difference"] == result[f"{ranking.key}_a"] - result[f"{ranking.key}_b"]


def test_a_task_that_is_unknown_or_has_no_labels_is_refused_with_the_choices(demo):
    with pytest.raises(Refusal, match="not one of bbox, rbox, segm, semantic"):
        evaluate([], demo, "boxes")
    boxes_only = replace(demo, test=demo.test.of_kinds(["bbox"]))
    with pytest.raises(DatasetError, match=r"no labels for the task semantic\. It has: bbox\."):
        evaluate([], boxes_only, "semantic")


def test_a_threshold_is_a_number_and_cannot_change_after_reading(demo):
    masks = TASKS["segm"].sample(demo)
    with pytest.raises(Refusal, match="not a score"):
        evaluate(masks, demo, "semantic", threshold=float("nan"))
    with pytest.raises(SSDDError, match="another threshold"):
        evaluate(read_predictions(masks, demo, "semantic", threshold=0.3), demo, "semantic", threshold=0.6)


def test_predictions_are_scored_only_for_the_task_and_labels_that_they_were_read_for(demo):
    masks = read_predictions(TASKS["segm"].sample(demo), demo, "segm")
    with pytest.raises(SSDDError, match="read for the task segm, not semantic"):
        evaluate(masks, demo, "semantic")
    with pytest.raises(SSDDError, match="other labels"):
        evaluate(masks, demo.holdout(demo.train.names[:4]), "segm")


def test_no_task_makes_the_others_wait_for_its_libraries():
    code = "import sys, ssdd_eval; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "ssdd_eval.tasks.semantic" in loaded
    assert not {"PIL", "shapely"}.intersection(loaded)
