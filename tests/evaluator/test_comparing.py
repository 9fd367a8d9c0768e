"""What can be compared, and a model that found nothing."""

import json
from dataclasses import replace

import numpy as np
import pytest

from ssdd_eval import Comparison, Refusal, SSDDError, compare, evaluate
from ssdd_eval.datasets import sample_predictions
from tests.evaluator.generated import DETECTION_TASKS


def report(dataset, task="bbox", bootstrap=20):
    return evaluate(sample_predictions(dataset, task), dataset, task, bootstrap=bootstrap)


def test_only_reports_on_the_same_ships_and_resamples_are_compared(demo):
    held_out = demo.holdout(demo.train.names[::4])
    swapped = replace(demo, subsets={**demo.subsets, "inshore": demo.subsets["offshore"]})
    boxes = report(demo)
    for a, b, cause in (
        (boxes, report(demo, "rbox"), "different tasks, bbox and rbox"),
        (report(held_out), boxes, "different labels"),
        (boxes, report(swapped), "different subsets"),
        (boxes, report(demo, bootstrap=1), "20 and 1 resamples"),
        (report(demo, bootstrap=0), report(demo, bootstrap=0), "0 and 0 resamples"),
    ):
        with pytest.raises(SSDDError, match=cause):
            Comparison(a, b).to_dict()
    assert Comparison(boxes, report(demo)).to_dict()["subsets"]["all"]["difference"] == 0


def empty_outputs(dataset, task):
    shapes = {"bbox": ("boxes", (0, 4)), "rbox": ("boxes", (0, 4, 2)), "segm": ("masks", (0, 1, 9, 9))}
    key, shape = shapes[task]
    return {name: {key: np.zeros(shape), "scores": np.zeros(0)} for name in dataset.test.names}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_a_model_that_found_nothing_scores_0(demo, task):
    for nothing in (empty_outputs(demo, task), [], {}, {"images": [], "annotations": []}):
        scored = evaluate(nothing, demo, task, bootstrap=20)
        metrics = scored.subsets["all"]
        assert (metrics["AP"], metrics["AR100"], metrics["F1"], metrics["AP_ci"]) == (0, 0, 0, [0, 0])
    summary = json.loads(json.dumps(scored.to_dict(), allow_nan=False))
    assert summary["errors"]["all"]["missed"] == len(demo.labels(task).image)
    assert "no detections" in summary["warnings"][0]
    assert max(scored.curves()["all"]["mean"]) == 0
    assert scored.overlay(demo.test.names[0])["detections"] == []
    assert (scored.score_range, scored.hold_reason()) == ((0, 1), None)


def test_a_model_that_found_nothing_can_be_compared(demo):
    row = compare(sample_predictions(demo, "bbox"), [], demo, bootstrap=20).to_dict()["subsets"]["all"]
    assert row["significant"]
    assert row["difference"] == row["AP_a"]


def test_an_empty_file_is_still_refused(demo):
    with pytest.raises(Refusal, match="no detections"):
        evaluate(b"[]", demo)
