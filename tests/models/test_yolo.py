"""Ultralytics' layouts, on made-up outputs. The 128×64 image is halved, and lies in rows 16 to 48."""

import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pytest import approx

from ssdd_eval.running.model import Model
from ssdd_eval.running.suppression import suppress_rotated
from tests.models.graphs import constant, ultralytics

IMAGE = np.zeros((64, 128), np.uint8)
INPUT = "float[1, 3, 64, 64] images"


def run(task, metadata, rows, raw=True, inputs=INPUT, **others):
    table = np.array([rows], float)
    outputs = {"output0": table.transpose(0, 2, 1) if raw else table, **others}
    return Model(constant(outputs, inputs, metadata), task).run(IMAGE)


@pytest.mark.parametrize(("version", "kept"), [("8.4.190", 2), ("8.4.255", 1), ("9.0.0", 1)])
def test_nms_is_that_of_the_release_that_exported_the_file(version, kept):
    rows = [[20, 30, 20, 6, 0.5], [20, 30, 20, 10, 0.75], [50, 30, 4, 4, 0.0009]]  # IoU 0.6
    found = run("bbox", ultralytics("detect", version=version), rows)
    assert found.scores == [0.75, 0.5][:kept]
    assert found.boxes[0] == [20, 18, 60, 38]


@pytest.mark.parametrize(("names", "scores"), [(["cargo", "tug"], [0.75, 0.5]), (["land", "Ship"], [0.5])])
def test_classes_do_not_suppress_each_other_and_only_a_ship_class_counts(names, scores):
    rows = [[20, 30, 20, 10, 0.75, 0.1], [20, 30, 20, 10, 0.1, 0.5], [20, 30, 20, 10, 0.1, 0.25]]
    assert run("bbox", ultralytics("detect", names), rows).scores == scores


@pytest.mark.parametrize("marks", [{"end2end": True}, {"nms": True}, {}])
def test_final_rows_are_not_suppressed_again(marks):
    rows = [[10, 10, 30, 35, 0.75, 0], [10, 10, 30, 35, 0.5, 0], [0] * 6]
    assert run("bbox", ultralytics("detect", **marks), rows, raw=False).boxes == [[20, 0, 60, 38]] * 2


def test_nothing_found_is_no_fault():
    assert run("bbox", ultralytics("detect"), [[20, 30, 20, 6, 0]]).scores == []
    assert run("rbox", ultralytics("obb"), [[20, 30, 20, 6, 0, 0]]).scores == []


@pytest.mark.parametrize(("version", "size"), [("8.4.190", (320, 640)), ("8.4.277", (64, 96))])
def test_a_dynamic_model_is_padded_only_to_its_stride(version, size):
    metadata = ultralytics("detect", version=version, imgsz=(96, 96), dynamic=True)
    model = Model(constant({"output0": np.zeros((1, 5, 9))}, "float[B, C, H, W] images", metadata), "bbox")
    assert model.layout.letterbox(IMAGE.shape).outer == size


def test_rotated_boxes_raw_and_final():
    crossing = [[30, 30, 20, 4, 0.75, 0.5], [30, 30, 20, 4, 0.5, 0.55], [30, 30, 20, 4, 0.25, 2]]
    assert run("rbox", ultralytics("obb"), crossing).boxes == [[60, 28, 40, 8, 0.5], [60, 28, 40, 8, 2]]
    final = run("rbox", ultralytics("obb", end2end=True), [[30, 30, 20, 4, 0.75, 0, 0.5]], raw=False)
    assert final.boxes == [[60, 28, 40, 8, 0.5]]


def test_rotated_nms_in_blocks_equals_its_definition():
    random = np.random.default_rng(0)
    boxes = random.uniform([0, 0, 10, 4, -1], [120, 120, 30, 10, 2], (300, 5))
    classes = random.integers(0, 2, 300)
    cos, sin = np.cos(boxes[:, 4]), np.sin(boxes[:, 4])
    turn = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
    moments = turn * boxes[:, None, 2:4] ** 2 / 12 @ turn.transpose(0, 2, 1)
    mean, apart = (moments[:, None] + moments) / 2, boxes[:, None, :2] - boxes[:, :2]
    own = np.linalg.det(moments)
    distance = np.einsum("abi,abij,abj->ab", apart, np.linalg.inv(mean), apart) / 8
    distance += np.log(np.linalg.det(mean) / np.sqrt(own[:, None] * own)) / 2
    overlap = 1 - np.sqrt(np.abs(1 - np.exp(-distance)))
    expected = np.flatnonzero(~np.triu((overlap > 0.5) & (classes[:, None] == classes), 1).any(axis=0))
    assert 100 < len(expected) < 280
    for most in (100, 300):
        assert suppress_rotated(boxes, classes, 0.5, most).tolist() == expected[:most].tolist()


@pytest.mark.parametrize(("version", "left"), [("8.4.255", 21), ("8.4.277", 20)])
def test_masks_are_cut_to_their_boxes_and_empty_ones_are_dropped(version, left):
    prototypes = np.ones((1, 2, 16, 16))
    prototypes[0, 0, :, 8:] = -1  # the left half of the image
    rows = [[30.1, 30, 40, 10, 0.5, 1, 0], [10, 20, 4, 4, 0.75, 0, -1]]
    metadata = ultralytics("segment", version=version)
    [mask] = run("segm", metadata, rows, output1=prototypes).checked_masks().rles()
    assert coco_mask.toBbox(mask).tolist() == [left, 18, 64 - left, 20]
    assert run("bbox", metadata, rows, output1=prototypes).boxes == [approx([20.2, 18, 100.2, 38])]


@pytest.mark.parametrize("count", [1, 40])
def test_few_and_many_masks_follow_their_prototype(count):
    """Many are enlarged by other arithmetic. Both must put a ramp's zero in the same column."""
    ramp = np.broadcast_to(np.arange(16.0) - 5.25, (1, 1, 16, 16))  # 0 at 23 of the input's 64 pixels
    outputs = {"output0": [[[0, 0, 64, 64, 0.5, 0, 1]] * count], "output1": ramp}
    model = Model(constant(outputs, INPUT, ultralytics("segment", end2end=True)), "segm")
    masks = model.run(np.zeros((330, 640), np.uint8)).checked_masks()
    assert masks.bounds.T.tolist() == [[230, 0, 640, 330]] * count
