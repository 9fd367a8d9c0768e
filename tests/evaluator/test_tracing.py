"""Outlines traced from run lengths, against the pixels that pycocotools decodes from the same runs."""

import numpy as np
import pytest
import shapely
from pycocotools import mask as coco_mask

from ssdd_eval import evaluate
from ssdd_eval.geometry import Masks
from ssdd_eval.geometry.raster import compress


def mask_of(runs, width, height):
    return Masks.from_counts([compress(runs, width, height)], np.array([[width, height]]))


@pytest.mark.parametrize("seed", range(20))
def test_runs_of_no_length_or_of_whole_columns_are_traced(seed):
    random = np.random.default_rng(seed)
    width, height = random.integers(3, 9, 2).tolist()
    anywhere = random.integers(0, width * height + 1, seed % 5)
    between_columns = height * random.integers(0, width + 1, seed % 4)
    ends = np.sort(np.r_[anywhere, anywhere[:1], between_columns, width * height])
    masks = mask_of(np.diff(ends, prepend=0).tolist(), width, height)

    y, x = np.indices((height, width)) + 0.5
    inside = sum(
        shapely.contains_xy(shapely.Polygon(np.reshape(ring, (-1, 2))), x, y) for ring in masks.outline(0)
    )
    assert (inside % 2 == coco_mask.decode(masks.rles()[0])).all()


def test_a_mask_as_large_as_a_huge_image_has_four_corners():
    (ring,) = mask_of([0, 20_000**2], 20_000, 20_000).outline(0)
    assert sorted(zip(ring[::2], ring[1::2], strict=True)) == [
        (0, 0),
        (0, 20_000),
        (20_000, 0),
        (20_000, 20_000),
    ]


def test_a_report_without_masks_has_nothing_to_draw(demo):
    report = evaluate([], demo, "segm", bootstrap=0)
    report.prepare_to_draw()
    assert report.overlay(demo.test.names[0])["detections"] == []
    assert report.tallies(0)["missed"].sum() == len(demo.labels("segm").image)
