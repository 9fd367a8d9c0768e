"""Which entries are held as too close to the public labels."""

import json
from dataclasses import replace
from importlib import resources

import numpy as np
import pytest

from ssdd_eval import evaluate
from ssdd_eval.datasets.model import Dataset, Split, make_labels
from ssdd_eval.datasets.samples import sample_predictions
from tests.evaluator.generated import DETECTION_TASKS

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
    return evaluate(rows, dataset, task, bootstrap=0).hold_reason()


def with_misses(rows):
    """As even the best detectors do, it misses some ships."""
    return [row for number, row in enumerate(rows) if number % 33]


@pytest.fixture(scope="module")
def other(ssdd):
    """The same ships, as a dataset on which no detector's results are known."""
    return replace(ssdd, name="other")


@pytest.mark.parametrize("noise", NOISE)
@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_labels_with_noise(ssdd, other, task, noise):
    rows = noisy_labels(ssdd, task, noise)
    on_ssdd = (task, noise) != ("bbox", "σ 1 px")
    on_other = noise in HELD or (task, noise) == ("rbox", "up to 1 px")
    assert (bool(reason(rows, ssdd, task)), bool(reason(rows, other, task))) == (on_ssdd, on_other)


@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_a_strong_detector_that_memorised_the_repeated_images_is_not_held(other, task):
    seen = other.test.ids[~other.subsets["unseen"]]
    pairs = zip(
        noisy_labels(other, task, "none"), noisy_labels(other, task, "σ 2.5% of the ship"), strict=True
    )
    rows = [exact if exact["image_id"] in seen else guess for exact, guess in pairs]
    report = evaluate(rows, other, task, bootstrap=0)
    assert report.subsets["all"]["AP"] > 0.8
    assert report.hold_reason() is None


@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_real_predictions_with_a_third_of_the_labels_are_held(ssdd, real_predictions, task):
    real = json.loads((real_predictions / f"real/json/{task}_ultralytics.json").read_text())
    copied = [{"poly": row.get("bbox"), **row} for row in noisy_labels(ssdd, task, "none")[::3]]
    assert "exactly as in the public labels" in reason(real + copied, ssdd, task)


@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_on_the_demo_the_labels_are_held_and_the_sample_is_not(demo, task):
    assert reason(noisy_labels(demo, task, "none"), demo, task) is not None
    assert reason(sample_predictions(demo, task), demo, task) is None


def redrawn(dataset, task, draw):
    """A row for each ship, from `draw(points, centre, random generator)`."""
    rng, labels, rows = np.random.default_rng(0), dataset.labels(task), []
    for ship, image in enumerate(labels.image):
        points = np.reshape(labels.outline(ship)[0], (-1, 2))
        points = draw(points, points.mean(axis=0), rng)
        box = np.r_[points.min(axis=0), np.ptp(points, axis=0)]
        shape = {
            "bbox": {"bbox": box},
            "rbox": {"poly": points.ravel()},
            "segm": {"segmentation": [points.ravel()]},
        }
        rows.append({"image_id": dataset.test.ids[image], "score": rng.uniform(0.9, 1), **shape[task]})
    return rows


def one_pixel_larger(points, centre, rng):
    corner = points.min(axis=0)
    return corner + (points - corner) * (1 + 1 / np.ptp(points, axis=0))


DISGUISES = {
    "×1.025": lambda points, centre, rng: centre + (points - centre) * 1.025,
    "×0.94": lambda points, centre, rng: centre + (points - centre) * 0.94,
    "×1.004 about the origin": lambda points, centre, rng: points * 1.004,
    "shifted": lambda points, centre, rng: points + np.array([0.7, -1.3]),
    "a pixel larger": one_pixel_larger,
    "all at once, with noise": lambda points, centre, rng: (
        (centre + (points - centre) * [1.05, 0.97]) * 1.002 - 1 + rng.normal(0, 0.15, points.shape)
    ),
}


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_shifted_or_scaled_labels_are_held(ssdd, demo, task, disguise):
    for dataset in (ssdd, demo):
        assert "public labels" in str(reason(redrawn(dataset, task, DISGUISES[disguise]), dataset, task))


@pytest.mark.parametrize("task", ["bbox", "rbox"])
def test_real_predictions_with_a_third_of_the_labels_scaled_are_held(ssdd, real_predictions, task):
    real = json.loads((real_predictions / f"real/json/{task}_ultralytics.json").read_text())
    assert "exactly" in str(reason(real + redrawn(ssdd, task, DISGUISES["×1.025"])[::3], ssdd, task))


@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_on_ssdd_labels_that_are_scaled_at_random_or_rounded_are_held(ssdd, task):
    for draw in (
        lambda points, centre, rng: centre + (points - centre) * rng.choice([0.95, 1.05]),
        lambda points, centre, rng: 2 * (points / 2).round(),
    ):
        assert "public labels" in str(reason(with_misses(redrawn(ssdd, task, draw)), ssdd, task))


def test_rotated_boxes_rebuilt_from_centre_sides_and_angle_are_held(ssdd):
    rng, rows = np.random.default_rng(0), noisy_labels(ssdd, "rbox", "none")
    for row in rows:
        a, b, c, d = row["bbox"].reshape(4, 2) @ [1, 1j]
        centre = (a + b + c + d) / 4
        numbers = np.array([centre.real, centre.imag, abs(b - a), abs(c - b)]) + rng.normal(0, 0.45, 4)
        row["bbox"] = [*np.abs(numbers), np.angle(b - a)]
    assert reason(rows, ssdd, "rbox") is not None


def test_an_ap_far_above_what_detectors_reach_is_held(ssdd, other):
    def each_by_its_own_scale(points, centre, rng):
        return centre + (points - centre) * rng.uniform(1.02, 1.048, 2) ** rng.choice([-1, 1])

    assert "far above" in str(reason(redrawn(other, "bbox", each_by_its_own_scale), other, "bbox"))
    rows = redrawn(ssdd, "rbox", detector(0, 0.027))
    assert "far above" in str(reason(rows, ssdd, "rbox"))
    assert reason(rows, other, "rbox") is None


def detector(pixels, share=0.0, whole_pixels=False):
    """Each edge of a ship's box is off by a σ of `pixels`, plus a `share` of the ship's size."""

    def draw(points, centre, rng):
        low, size = points.min(axis=0), np.ptp(points, axis=0)
        before, after = rng.normal(0, pixels + share * size.prod() ** 0.5, (2, 2))
        points = points + before + (after - before) * (points - low) / size
        return points.round() if whole_pixels else points

    return draw


@pytest.mark.parametrize(
    ("task", "share", "best_ap"), [("bbox", 0.027, 0.76), ("rbox", 0.032, 0.66), ("segm", 0.025, 0.73)]
)
def test_detectors_above_the_best_known_are_not_held(ssdd, task, share, best_ap):
    for draw in (detector(0.1, share - 0.004), detector(0, share, whole_pixels=True)):
        report = evaluate(with_misses(redrawn(ssdd, task, draw)), ssdd, task, bootstrap=0)
        assert report.subsets["all"]["AP"] > best_ap + 0.03
        assert report.hold_reason() is None


def test_on_ssdd_a_file_with_no_miss_and_no_false_alarm_is_held(ssdd, other):
    rows = redrawn(ssdd, "bbox", detector(0.5, 0.015))
    assert "fewer mistakes" in str(reason(rows, ssdd, "bbox"))
    assert reason(rows, other, "bbox") is None


def test_real_predictions_are_not_held(ssdd, real_predictions):
    files = list(real_predictions.glob("real/*/*"))
    assert {reason(file, ssdd, file.name.split("_")[0]) for file in files} == {None}


def test_the_shipped_entries_are_not_held(ssdd):
    folders = list((resources.files("ssdd_baselines") / "shipped").iterdir())
    files = [(folder / f"{task}.json", task) for folder in folders for task in DETECTION_TASKS]
    reasons = [reason(file.read_bytes(), ssdd, task) for file, task in files if file.is_file()]
    assert set(reasons) == {None}


@pytest.fixture(scope="module")
def small_ships():
    """240 ships of 8 to 20 pixels a side."""
    rng, image, size = np.random.default_rng(0), np.repeat(np.arange(60), 4), np.full((60, 2), 256)
    boxes = np.c_[np.tile([20, 80, 140, 200], 60), rng.integers(20, 200, 240), rng.integers(8, 21, (240, 2))]
    corners = [[x, y, x + w, y, x + w, y + h, x, y + h] for x, y, w, h in boxes.tolist()]
    numbers = {"bbox": boxes.tolist(), "rbox": corners, "segm": [[ring] for ring in corners]}
    labels = {
        task: make_labels(task, image, numbers[task], size, boxes[:, 2:].prod(axis=1))
        for task in DETECTION_TASKS
    }
    test = Split(tuple(f"{number:03}" for number in range(60)), np.arange(60), size, labels)
    return Dataset("small", test, {"all": np.ones(60, bool)})


@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_on_small_ships_detectors_are_not_held_and_the_labels_are(small_ships, task):
    for pixels in (0.35, 0.5, 0.8):
        for whole_pixels in (False, True):
            rows = redrawn(small_ships, task, detector(pixels, whole_pixels=whole_pixels))
            assert reason(rows, small_ships, task) is None, (pixels, whole_pixels)
    for draw in (detector(0), DISGUISES["×1.025"], one_pixel_larger):
        assert reason(redrawn(small_ships, task, draw), small_ships, task) is not None
