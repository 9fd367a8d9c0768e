"""Which entries are held as too close to the public labels."""

import json

import numpy as np
import pytest

from ssdd_eval import TASKS, evaluate
from ssdd_eval.datasets.samples import sample_predictions

# From a random generator, a count of numbers and the ship's side.
NOISE = {
    "none": lambda rng, count, side: np.zeros(count),
    "up to 0.5 px": lambda rng, count, side: rng.uniform(-0.5, 0.5, count),
    "σ 0.45 px": lambda rng, count, side: rng.normal(0, 0.45, count),
    "up to 1 px": lambda rng, count, side: rng.uniform(-1, 1, count),
    "σ 1 px": lambda rng, count, side: rng.normal(0, 1, count),
    "σ 2.5% of the ship": lambda rng, count, side: rng.normal(0, 0.025 * side, count),
}
HELD = ("none", "up to 0.5 px", "σ 0.45 px")


def noisy_labels(dataset, task, noise):
    rng, labels, rows = np.random.default_rng(0), dataset.labels(task), []
    for image, numbers, area in zip(labels.image, labels.numbers(), labels.area, strict=True):
        rings = numbers if task == "segm" else [numbers]
        rings = [np.abs(ring + NOISE[noise](rng, len(ring), area**0.5)) for ring in rings]
        shape = {"segmentation": rings} if task == "segm" else {"bbox": rings[0]}
        rows.append({"image_id": dataset.test.ids[image], "score": rng.uniform(0.9, 1), **shape})
    return rows


def reason(rows, dataset, task):
    return evaluate(rows, dataset, task, bootstrap=0).too_close_to_labels()


@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize("task", TASKS)
def test_labels_with_noise(ssdd, task, noise):
    assert (reason(noisy_labels(ssdd, task, noise), ssdd, task) is not None) == (noise in HELD)


@pytest.mark.parametrize("task", TASKS)
def test_a_strong_detector_that_memorised_the_repeated_images_is_not_held(ssdd, task):
    seen = ssdd.test.ids[~ssdd.subsets["unseen"]]
    pairs = zip(noisy_labels(ssdd, task, "none"), noisy_labels(ssdd, task, "σ 2.5% of the ship"), strict=True)
    rows = [exact if exact["image_id"] in seen else guess for exact, guess in pairs]
    report = evaluate(rows, ssdd, task, bootstrap=0)
    assert report.subsets["all"]["AP"] > 0.8
    assert report.too_close_to_labels() is None


@pytest.mark.parametrize("task", TASKS)
def test_real_predictions_with_a_third_of_the_labels_are_held(ssdd, real_predictions, task):
    real = json.loads((real_predictions / f"real/json/{task}_ultralytics.json").read_text())
    copied = [{"poly": row.get("bbox"), **row} for row in noisy_labels(ssdd, task, "none")[::3]]
    assert "exactly as in the public labels" in reason(real + copied, ssdd, task)


@pytest.mark.parametrize("task", TASKS)
def test_on_the_demo_the_labels_are_held_and_the_sample_is_not(demo, task):
    assert reason(noisy_labels(demo, task, "none"), demo, task) is not None
    assert reason(sample_predictions(demo, task), demo, task) is None
