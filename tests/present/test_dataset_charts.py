from dataclasses import replace

import numpy as np
import pytest

from ssdd_eval.datasets import Split
from ssdd_eval.datasets.model import make_labels
from ssdd_eval.present.dataset_charts import SHIPS, ship_charts


def one_ship(label_kind, numbers, area=()):
    size = np.array([[200, 100]])
    return Split(
        ("a",), np.array([1]), size, {label_kind: make_labels(label_kind, [0], [numbers], size, area)}
    )


@pytest.mark.parametrize(
    ("label_kind", "split", "right"),
    [
        (
            "bbox",
            one_ship("bbox", [40, 10, 20, 40]),
            {"width": 20, "height": 40, "aspect": 0.5, "area": 800, "across": 25, "up": 70},
        ),
        (
            "rbox",
            one_ship("rbox", [50, 10, 54, 13, 24, 53, 20, 50]),
            {"length": 50, "breadth": 5, "elongation": 10, "angle": 36.8699, "area": 250}
            | {"across": 18.5, "up": 68.5},
        ),
        (
            "segm",
            one_ship("segm", [[0, 0, 30, 0, 0, 40]], [600]),
            {"area": 600, "perimeter": 120, "share": 3},
        ),
    ],
)
def test_a_ship_is_measured_as_by_hand(label_kind, split, right):
    measured = {name: values.item() for name, values in SHIPS[label_kind].measure(split).items()}
    assert measured == pytest.approx(right, abs=1e-4)


def test_a_label_with_no_height_is_left_out_of_the_charts_that_cannot_hold_it(demo):
    flat = replace(demo, test=one_ship("bbox", [40, 10, 20, 0]), load_train=None)
    assert [chart.title for chart in ship_charts(flat, "bbox")] == ["Size", "Centre"]
