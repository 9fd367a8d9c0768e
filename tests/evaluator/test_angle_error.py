"""The angle between long axes. test_against_pycocotools.py checks which detections it is taken over."""

import numpy as np
import pytest

from ssdd_eval import evaluate
from ssdd_eval.geometry import Quads
from ssdd_eval.geometry.quads import rotated_corners
from tests.evaluator import oracle


def angles(a, b):
    return Quads.hulls(np.array(a, dtype=float)).angles_to(Quads.hulls(np.array(b, dtype=float)))


def rectangles(length, width, degrees):
    return rotated_corners(
        np.column_stack(np.broadcast_arrays(100.0, 100.0, length, width, np.radians(degrees)))
    )


def test_between_rectangles_it_is_the_turn_folded_into_0_to_90():
    ships = rectangles(40, 10, np.full(6, 25))
    turned = rectangles(30, 12, 25 + np.array([0, 10, -10, 90, 170, 180]))
    assert angles(turned, ships) == pytest.approx([0, 10, 10, 90, 10, 0], abs=1e-9)
    assert angles(rectangles(10, 40, [115]), ships[:1]) == pytest.approx([0], abs=1e-9)


def test_either_axis_of_a_square_counts():
    assert angles(rectangles(20, 20, [33, 123]), rectangles(40, 10, [30, 30])) == pytest.approx([3, 3])


def test_uneven_quadrilaterals_agree_with_a_literal_computation_from_any_first_corner():
    rng = np.random.default_rng(0)
    a, b = (rectangles(*rng.uniform(12, 30, (2, 500)), rng.uniform(-180, 180, 500)).round() for _ in range(2))
    expected = list(map(oracle.axis_angle, a, b, strict=True))
    for order in ([0, 1, 2, 3], [1, 2, 3, 0], [3, 2, 1, 0], [0, 2, 1, 3]):
        assert angles(a.reshape(-1, 4, 2)[:, order].reshape(-1, 8), b) == pytest.approx(expected, abs=1e-9)


def test_labels_turned_by_3_degrees_have_that_error_on_every_subset(demo):
    labels = demo.labels("rbox")
    points = labels.shapes.corners.reshape(-1, 4, 2) @ [1, 1j]
    centre = points.mean(axis=1, keepdims=True)
    turned = centre + (points - centre) * np.exp(1j * np.radians(3))
    rows = [
        {"image_id": demo.test.ids[image], "score": 0.9, "poly": np.c_[corners.real, corners.imag].ravel()}
        for image, corners in zip(labels.image, turned, strict=True)
    ]
    subsets = evaluate(rows, demo, "rbox", bootstrap=0).subsets
    assert [metrics["angle_error"] for metrics in subsets.values()] == pytest.approx([3] * len(demo.subsets))


def test_with_no_hit_it_has_no_value(demo):
    assert evaluate([], demo, "rbox", bootstrap=0).subsets["all"]["angle_error"] is None
