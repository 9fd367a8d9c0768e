"""Intervals against a literal bootstrap: each resample is built as a dataset and given to pycocotools."""

import hashlib

import numpy as np
import pytest

from ssdd_eval import SSDDError, compare, evaluate
from ssdd_eval.scoring import resampling
from ssdd_eval.statistics import resamples
from tests.evaluator import oracle
from tests.evaluator.generated import DETECTION_TASKS, generate

RESAMPLES = 12


def literal_bootstrap(case, rows, subset):
    # Ties are broken once, before resampling: by image, then by order in the file.
    ranked = sorted(rows, key=lambda row: (-row["score"], row["image_id"]))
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
        values.append(
            oracle.mean_precision(oracle.cocoeval(case.task, drawn, ships, detections, [[0, 1e10]]))
        )
    return np.array(values, dtype=float)


@pytest.mark.parametrize(("task", "seed"), [("bbox", 1), ("bbox", 8), ("rbox", 7), ("segm", 9)])
def test_intervals_and_paired_differences(task, seed):
    case = generate(seed, task)
    weaker = case.rows[::2]
    result = compare(case.rows, weaker, case.dataset, task, bootstrap=RESAMPLES)
    for subset in ("all", "some"):
        a, b = (literal_bootstrap(case, rows, subset) for rows in (case.rows, weaker))
        assert result.a.resampled[subset] == pytest.approx(a, abs=1e-9, nan_ok=True)
        assert result.a.subsets[subset]["AP_ci"] == pytest.approx(np.nanpercentile(a, [2.5, 97.5]), abs=1e-9)
        low, high = np.nanpercentile(a - b, [2.5, 97.5])
        paired = result.to_dict()["subsets"][subset]
        assert paired["difference_ci"] == pytest.approx([low, high], abs=1e-9)
        assert paired["significant"] == (low > 0 or high < 0)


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
    assert in_blocks.resampled["all"] == pytest.approx(whole.resampled["all"], abs=1e-12)


def test_a_comparison_needs_resamples():
    case = generate(2, "bbox")
    with pytest.raises(SSDDError, match="needs resamples"):
        compare(case.rows, case.rows, case.dataset, bootstrap=0)
