"""Semantic metrics against a literal count of pixels, and their intervals against a literal bootstrap."""

import os
import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

from ssdd_eval import TASKS, evaluate, read_predictions
from ssdd_eval.datasets.model import Dataset, Split, make_labels
from ssdd_eval.geometry.bitmaps import Bitmap
from ssdd_eval.statistics.resamples import times_drawn
from tests.evaluator.pixel_masks import labelled, score, upload

SEEDS = range(int(os.environ.get("SSDD_TEST_SEEDS", 10)))
RESAMPLES = 40
METRICS = ("IoU", "mIoU", "Dice", "precision", "recall")


def small_dataset(rng, images=6):
    """Ships that overlap and cross the border, images without one, and subsets without a ship or an image."""
    size = rng.integers(3, 40, (images, 2))
    image = np.sort(rng.integers(0, images - 1, 9))
    polygons = [[(rng.uniform(-0.2, 1.2, (4, 2)) * size[index]).ravel().tolist()] for index in image]
    labels = make_labels("segm", image, polygons, size, np.ones(len(image)))
    number = np.arange(images)
    split = Split(tuple(f"image{index}" for index in number), number + 100, size, {"segm": labels})
    subsets = {"all": number >= 0, "few": number >= images - 2, "sea": number == images - 1, "no": number < 0}
    return Dataset("small", split, subsets)


def guesses(rng, labels):
    """Some images are left out, and some masks are empty or full."""
    kinds = (
        lambda label: label ^ (rng.random(label.shape) < 0.1),
        lambda label: label | np.roll(label, 2, 1),
        np.zeros_like,
        np.ones_like,
    )
    kept = [name for index, name in enumerate(labels) if index < 2 or rng.random() < 0.8]
    return {name: kinds[rng.choice(4, p=[0.4, 0.4, 0.1, 0.1])](labels[name]) for name in kept}


def literal(masks, labels, names):
    """Each metric by its definition, on the pixels of these images laid end to end."""
    truth = np.array([pixel for name in names for pixel in labels[name].flat], bool)
    guess = np.array([pixel for name in names for pixel in masks.get(name, labels[name] & False).flat], bool)
    if not truth.any():
        return dict.fromkeys(METRICS)
    iou = (truth & guess).sum() / (truth | guess).sum()
    return {
        "IoU": iou,
        "mIoU": (iou + (~truth & ~guess).sum() / (~truth | ~guess).sum()) / 2,
        "Dice": 2 * (truth & guess).sum() / (truth.sum() + guess.sum()),
        "precision": truth[guess].mean() if guess.any() else 0,
        "recall": guess[truth].mean(),
    }


def literal_bootstrap(masks, labels, dataset, subset):
    names = np.array(dataset.test.names)[dataset.subsets[subset]]
    drawn = times_drawn(dataset.label_hash("segm"), len(names), RESAMPLES)
    scored = [literal(masks, labels, np.repeat(names, times)) for times in drawn.T]
    return {key: np.array([metrics[key] for metrics in scored], float) for key in METRICS}


@pytest.mark.parametrize("seed", SEEDS)
def test_metrics_and_counts_are_those_of_the_pixels(seed):
    rng = np.random.default_rng(seed)
    dataset = small_dataset(rng)
    labels = labelled(dataset)
    masks = guesses(rng, labels)
    for source in (masks, upload(masks)):
        report = pickle.loads(pickle.dumps(score(source, dataset)))
        for subset, images in dataset.subsets.items():
            expected = literal(masks, labels, np.array(dataset.test.names)[images])
            assert report.subsets[subset] == pytest.approx(expected, abs=1e-12)
        for image, (name, label) in enumerate(labels.items()):
            mask = masks.get(name, label & False)
            assert {key: counts[image] for key, counts in report.tallies().items()} == {
                "right_pixels": (mask & label).sum(),
                "false_pixels": (mask & ~label).sum(),
                "missed_pixels": (~mask & label).sum(),
            }
            overlay = report.overlay(name)
            assert np.array_equal(overlay["predicted"].pixels(), mask)
            assert np.array_equal(overlay["labelled"].pixels(3), label[::3, ::3])
        assert report.errors()["all"] == {key: counts.sum() for key, counts in report.tallies().items()}


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_every_metric_is_resampled_as_its_images_would_be(seed):
    rng = np.random.default_rng(seed)
    dataset = small_dataset(rng)
    labels = labelled(dataset)
    masks = guesses(rng, labels)
    report = evaluate(masks, dataset, "semantic", bootstrap=RESAMPLES)
    for subset in ("all", "few"):
        for key, expected in literal_bootstrap(masks, labels, dataset, subset).items():
            assert report.estimate(subset, key).resampled == pytest.approx(expected, nan_ok=True)
    for subset in ("sea", "no"):
        assert report.subsets[subset] == dict.fromkeys((*METRICS, "IoU_ci"))


@pytest.mark.parametrize("seed", SEEDS)
def test_instance_masks_are_joined_from_the_threshold_up(seed):
    rng = np.random.default_rng(seed)
    dataset = small_dataset(rng)
    labels, threshold = labelled(dataset), rng.choice([None, 0.25, 0.75])
    rows, joined = [], {name: label & False for name, label in labels.items()}
    for name in rng.choice(list(labels), 20).tolist():
        mask, confidence = rng.random(labels[name].shape) < rng.choice([0, 0.1, 0.6, 1]), rng.integers(5) / 4
        rle = coco_mask.encode(np.asfortranarray(mask))
        rows.append({"file_name": name, "score": confidence, "segmentation": rle})
        joined[name] |= mask & (confidence >= (threshold or 0.5))
    report = score(rows, dataset, threshold=threshold)
    assert report.subsets["all"] == pytest.approx(literal(joined, labels, labels))
    assert f"threshold of {threshold or 0.5}" in report.read_as


def test_nothing_predicted_scores_zero(demo):
    for nothing in ({}, {name: label & False for name, label in labelled(demo).items()}):
        report = score(nothing, demo, bootstrap=5)
        assert [report.subsets["all"][key] for key in ("IoU", "Dice", "precision", "recall")] == [0] * 4
        assert sum("every ship counts as missed" in warning for warning in report.warnings) == 1
        assert report.hold_reason() is None


def test_an_image_that_is_all_ship_has_a_mean_iou():
    size = np.array([[4, 4]])
    labels = make_labels("segm", [0], [[[0, 0, 4, 0, 4, 4, 0, 4]]], size, [16])
    dataset = Dataset("full", Split(("a",), np.array([1]), size, {"segm": labels}), {"all": np.ones(1, bool)})
    assert score({"a": np.ones((4, 4))}, dataset).subsets["all"] == dict.fromkeys(METRICS, 1)


def test_a_mask_of_noise_is_kept_in_little_more_than_a_bit_a_pixel():
    noise = np.random.default_rng(0).random((300, 501)) < 0.5
    bitmap = Bitmap.from_pixels(noise)
    assert len(pickle.dumps(bitmap)) < noise.size / 7
    assert np.array_equal(bitmap.pixels(), noise)


def test_the_exported_masks_are_class_ids_and_score_one(demo, tmp_path):
    out = TASKS["semantic"].export(demo, tmp_path / "out", "png", val=0)
    for split in ("train", "test"):
        labels = labelled(demo, split)
        assert sorted(path.stem for path in (out / "images" / split).iterdir()) == sorted(labels)
        for name, label in labels.items():
            with Image.open(out / "masks" / split / f"{name}.png") as mask:
                assert mask.mode == "L" and np.array_equal(mask, label.astype(np.uint8))
    report = score(out / "masks/test", demo)
    assert report.subsets["all"] == dict.fromkeys(METRICS, 1) and not report.warnings


def test_a_stored_reading_keeps_its_threshold(demo):
    file = TASKS["segm"].sample(demo)
    first = read_predictions(file, demo, "semantic", threshold=0.8)
    stored = type(first.reading).from_dict(first.reading.to_dict())
    again = read_predictions(file, replace(demo), "semantic", reading=stored)
    assert again.reading == first.reading
    assert score(again, demo).subsets == score(first, demo).subsets != score(file, demo).subsets
