import os
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from ssdd_eval import evaluate, read_predictions
from tests.evaluator import oracle
from tests.evaluator.generated import DETECTION_TASKS, generate

SEEDS = range(int(os.environ.get("SSDD_TEST_SEEDS", 10)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_every_metric_and_error_count_of_every_subset(task, seed):
    case = generate(seed, task)
    given = 0.6 if seed % 3 == 2 else None
    report = evaluate(case.rows, case.dataset, task, bootstrap=0, threshold=given)
    threshold, counts = given or "best", {}
    for name, chosen in case.dataset.subsets.items():
        images = oracle.images_of(case.dataset, chosen)
        metrics, counts[name] = oracle.metrics(task, images, case.ships, case.rows, threshold)
        threshold = metrics["F1_threshold"]  # that of the whole split, which comes first
        assert report.subsets[name] == pytest.approx(metrics, abs=1e-9)
    assert report.errors() == counts
    assert counts["all"] == {key: counts["some"][key] + counts["rest"][key] for key in counts["all"]}


@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_curves(task):
    case = generate(1, task)
    run = oracle.cocoeval(task, oracle.images_of(case.dataset), case.ships, case.rows)
    table = run.eval["precision"][:, :, 0, 0, -1]
    curves = evaluate(case.rows, case.dataset, task, bootstrap=0).curves()["all"]
    for key, expected in (("0.50", table[0]), ("0.75", table[5]), ("mean", table.mean(axis=0))):
        assert curves[key] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_the_generated_sets_hold_the_hard_cases(task):
    seen = Counter()
    for seed in range(10):
        case = generate(seed, task)
        detections = read_predictions(case.rows, case.dataset, task)
        detection, _, iou = (column[detections.overlaps.iou >= 0.5] for column in detections.overlaps)
        images = len(case.dataset.test.names)
        seen["tied scores"] += len(np.unique(detections.score)) < len(detections)
        seen["tied overlaps"] += len(set(zip(detection, iou, strict=True))) < len(iou)
        seen["overlap on a threshold"] += np.isin([0.5, 0.75], iou).any()
        seen["image without ships"] += len(set(detections.labels.image)) < images
        seen["image without detections"] += len(set(detections.image)) < images
        seen["over 100 an image"] += len(detections) < len(case.rows)
        for edge in (32**2, 96**2, *oracle.SSDD_EDGES[task]):
            seen[f"area {edge}"] += edge in detections.labels.area and edge in detections.shapes.area
    assert min(seen.values()) >= 2, seen


def test_a_subset_scores_alike_however_many_others_there_are():
    case, rng = generate(2, "bbox"), np.random.default_rng(0)
    everything = {"all": case.dataset.subsets["all"]}
    many = {f"subset{number}": rng.random(len(everything["all"])) < number / 19 for number in range(20)}
    together = evaluate(case.rows, replace(case.dataset, subsets=everything | many), bootstrap=0).subsets
    for name, images in many.items():
        alone = evaluate(case.rows, replace(case.dataset, subsets=everything | {name: images}), bootstrap=0)
        assert together[name] == alone.subsets[name]
    assert len({metrics["AP"] for metrics in together.values()}) > 10
