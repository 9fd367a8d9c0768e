"""Copies of the labels are held, also in disguise, and no model's masks are."""

from importlib.resources import files

import numpy as np
import pytest
from scipy import ndimage

from ssdd_eval import TASKS, read_predictions
from tests.evaluator.pixel_masks import labelled, score

SHIPPED = files("ssdd_baselines") / "shipped"
SQUARE = np.ones((3, 3), bool)
DISGUISES = {
    "none": lambda label, rng: label,
    "shifted": lambda label, rng: np.roll(label, rng.integers(-3, 4, 2), (0, 1)),
    "eroded": lambda label, rng: ndimage.binary_erosion(label),
    "dilated twice": lambda label, rng: ndimage.binary_dilation(label, SQUARE, iterations=2),
    "dilated and shifted": lambda label, rng: np.roll(ndimage.binary_dilation(label), 2, 0),
    "speckled": lambda label, rng: label ^ (rng.random(label.shape) < 0.01),
    "with false ships": lambda label, rng: label | np.roll(label, 150, 1),
    "two images of three": lambda label, rng: label & (rng.random() < 0.7),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_copy_of_the_labels_is_held(demo, disguise):
    rng = np.random.default_rng(0)
    copy = {name: DISGUISES[disguise](label, rng) for name, label in labelled(demo).items()}
    assert "public labels" in score(copy, demo).hold_reason()


@pytest.mark.parametrize("seed", range(3))
def test_the_sample_is_a_fair_zip_of_pngs_that_is_not_held(demo, seed):
    sample = TASKS["semantic"].sample(demo, seed)
    report = score(sample, demo)
    assert sample.startswith(b"PK") and report.read_as.startswith("PNG masks") and not report.warnings
    assert 0.4 < report.subsets["all"]["IoU"] < 0.9 and report.hold_reason() is None


def test_too_few_ships_are_not_judged(demo):
    one_image = demo.holdout(demo.train.names[:1])
    assert score(labelled(one_image), one_image).hold_reason() is None


def test_no_real_model_is_held(ssdd, real_predictions):
    shipped = [run / "segm.json" for run in SHIPPED.iterdir() if (run / "segm.json").is_file()]
    real = sorted(real_predictions.glob("real/*/segm*"))
    assert shipped and real
    for file in (*shipped, *real, TASKS["semantic"].sample(ssdd)):
        assert score(file, ssdd).hold_reason() is None


def test_on_ssdd_a_few_copied_images_or_a_rough_copy_are_held(ssdd):
    labels, rng = labelled(ssdd), np.random.default_rng(0)
    model = read_predictions(SHIPPED / "second-look-large/segm.json", ssdd, "semantic")
    masks = {name: bitmap.pixels() for name, bitmap in zip(labels, model.bitmaps, strict=True)}
    few = masks | {name: labels[name] for name in list(labels)[::25]}
    thicker = {name: label | np.roll(label, 1, 0) for name, label in labels.items()}
    mixed = {name: mask & labels[name] for name, mask in masks.items()}
    ragged = {
        name: np.where(rng.random(label.shape) < 0.4, np.roll(label, (1, 1), (0, 1)), label)
        for name, label in labels.items()
    }
    for copy in (few, thicker, mixed, ragged):
        assert score(copy, ssdd).hold_reason()
