import json

import numpy as np
import pytest
import shapely
from pycocotools import mask as coco_mask
from pytest import approx

from ssdd_baselines import cfar
from ssdd_baselines.files import SHIPPED
from ssdd_baselines.pixels import images_of_test_split
from ssdd_baselines.results import predict
from ssdd_eval import evaluate


def sea(level, shape=(240, 600)):
    return (level * np.random.default_rng(0).rayleigh(1, shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    "pixels", [sea(10), sea(60), sea(0), sea(9, (1, 1)), np.full((50, 3), 255, np.uint8)]
)
def test_empty_sea_raises_no_alarm(pixels):
    assert cfar.detect(pixels) == []


def test_the_threshold_follows_the_sea():
    pixels = sea(np.linspace(5, 80, 600))
    pixels[100:112, 40:70] = 100  # no brighter than the sea at the other end
    [ship] = cfar.detect(pixels)
    assert ship.box == approx((40, 100, 70, 112), abs=3)


def test_a_slanted_ship_gets_a_box_a_rotated_box_and_a_mask():
    pixels, hull = sea(15), shapely.Polygon([(100, 60), (180, 120), (168, 136), (88, 76)])
    y, x = np.indices(pixels.shape) + 0.5
    inside = shapely.contains_xy(hull, x, y)
    pixels[inside] = 230
    [box], [rotated], [mask] = cfar.predict(pixels).values()
    assert box["bbox"] == approx([88, 60, 92, 76], abs=3)
    corners = shapely.Polygon(np.reshape(rotated["bbox"], (4, 2)))
    assert (corners & hull).area / (corners | hull).area > 0.75
    found = coco_mask.decode(mask["segmentation"]).astype(bool)
    assert (found & inside).sum() / (found | inside).sum() > 0.8


def test_the_shipped_predictions_are_cfars(ssdd):
    for task, rows in predict(cfar.predict, images_of_test_split(ssdd)).items():
        fresh, shipped = (
            evaluate(source, ssdd, task, bootstrap=0).subsets["all"]["AP"]
            for source in (rows, SHIPPED / f"cfar/{task}.json")
        )
        assert fresh == approx(shipped, abs=0.002)
    assert json.loads((SHIPPED / "cfar/details.json").read_text()).items() >= cfar.DETAILS.items()
