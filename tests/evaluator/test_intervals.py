"""Intervals against a literal bootstrap: each resample is built as a dataset and given to pycocotools."""

import hashlib
import os

import numpy as np
import pytest

from ssdd_eval import TASKS, SSDDError, compare, evaluate
from ssdd_eval.scoring import resampling
from ssdd_eval.statistics import resamples
from tests.evaluator import oracle
from tests.evaluator.generated import DETECTION_TASKS, generate

RESAMPLES = 6
SEEDS = range(1, 1 + int(os.environ.get("SSDD_TEST_SEEDS", 10)) // 5)


def literal_bootstrap(case, subset):
    """Every tested metric in each resample."""
    # Ties are broken once, before resampling: by image, then by order in the file.
    ranked = sorted(case.rows, key=lambda row: (-row["score"], row["image_id"]))
    rows = [{**row, "score": -rank} for rank, row in enumerate(ranked)]
    images = oracle.images_of(case.dataset, case.dataset.subsets[subset])
    values = []
    for times in resamples.times_drawn(case.dataset.label_hash(case.task), len(images), RESAMPLES).T:
        copies = list(enumerate(image for image, k in zip(images, times, strict=True) for _ in range(k)))
        assert len(copies) == len(images)
        ships, detections = (
            [
                {**row, "image_id": id}
                for id, image in copies
                for row in each
                if row["image_id"] == image["id"]
            ]
            for each in (case.ships, rows)
        )
        drawn = [{**image, "id": id} for id, image in copies]
        values.append(average_precisions(case.task, drawn, ships, detections, case.dataset.max_detections))
    return {key: np.array([each[key] for each in values], dtype=float) for key in values[0]}


def average_precisions(task, images, ships, rows, cap):
    small, large = oracle.SSDD_EDGES[task]
    sizes = {"": [0, 1e10], "S": [0, 32**2], "M": [32**2, 96**2], "L": [96**2, 1e10]}
    sizes |= {"S_ssdd": [0, small - 1e-9], "M_ssdd": [small, large], "L_ssdd": [large + 1e-9, 1e10]}
    run = oracle.cocoeval(task, images, ships, rows, list(sizes.values()), cap)
    found = {f"AP{name}": oracle.mean_precision(run, size) for size, name in enumerate(sizes)}
    by_iou = run.eval["precision"][:, :, 0, 0, -1].mean(axis=1)
    return found | {key: None if by_iou[at] < 0 else by_iou[at] for key, at in (("AP50", 0), ("AP75", 5))}


@pytest.mark.parametrize(("task", "seed"), [("rbox", 7), ("segm", 9), *(("bbox", seed) for seed in SEEDS)])
def test_every_tested_metric_is_resampled_as_its_images_would_be(task, seed):
    case = generate(seed, task)
    report = evaluate(case.rows, case.dataset, task, bootstrap=RESAMPLES)
    for subset in ("all", "some"):
        literal = literal_bootstrap(case, subset)
        assert literal.keys() == {key for key, metric in TASKS[task].metrics.items() if metric.is_tested}
        for key, expected in literal.items():
            assert report.estimate(subset, key).resampled == pytest.approx(expected, abs=1e-9, nan_ok=True)


def test_a_file_does_not_differ_from_itself():
    case = generate(2, "bbox")
    paired = compare(case.rows, case.rows, case.dataset).to_dict()["subsets"]["all"]
    assert (paired["difference"], paired["difference_ci"], paired["significant"]) == (0, [0, 0], False)


def test_resamples_follow_the_documented_recipe():
    images, stream = 5, hashlib.shake_128(b"abc/5").digest(4 * 5 * 3)
    draws = [int.from_bytes(stream[at : at + 4], "little") * images >> 32 for at in range(0, len(stream), 4)]
    expected = [[draws[start : start + images].count(image) for start in (0, 5, 10)] for image in range(5)]
    assert resamples.times_drawn("abc", images, 3).tolist() == expected


@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_resampling_in_blocks_changes_nothing(task, monkeypatch):
    case = generate(3, task)
    whole = evaluate(case.rows, case.dataset, task, bootstrap=50)
    monkeypatch.setattr(resampling, "CELLS_AT_ONCE", 100)
    in_blocks = evaluate(case.rows, case.dataset, task, bootstrap=50)
    assert in_blocks.estimate("all").resampled == pytest.approx(whole.estimate("all").resampled, abs=1e-12)


def test_a_comparison_needs_resamples():
    case = generate(2, "bbox")
    with pytest.raises(SSDDError, match="needs resamples"):
        compare(case.rows, case.rows, case.dataset, bootstrap=0)
