"""Ultralytics' layout, for its detect, obb and segment tasks."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..arrays import Floats
from ..datasets import Dataset
from ..geometry import Boxes, Masks, Quads
from .contour import edge_pixels
from .parts import File, image_files, labelled_splits, spaced, splits, text

# Near the pixel's centre, and in the same pixel whether a reader rounds or truncates.
WITHIN_PIXEL = 0.4

# With no `path`, Ultralytics starts from this file's folder, so the export can be moved.
DATA_YAML = """\
# {advice}
train: images/train
val: images/{val}
test: images/test
names:
  0: ship
"""
ON_TEST = {
    "val": "test",
    "advice": "val is the test split. Report last.pt: best.pt is chosen on val, which flatters its score.",
}
ON_TRAIN = {
    "val": "train",
    "advice": "The test labels are hidden, so val is the training split, and its scores are too high.",
}


def yolo_files(dataset: Dataset, label_kind: str) -> Iterator[File]:
    points_of = POINTS[label_kind]
    for part, split in labelled_splits(dataset).items():
        labels = split.labels[label_kind]
        rows_by_image = labels.rows_by_image(len(split.names))
        for name, size, rows in zip(split.names, split.size, rows_by_image, strict=True):
            ships = (points_of(labels.shapes, row) / size for row in rows)
            yield f"labels/{part}/{name}.txt", text(f"0 {spaced(ship.flat)}" for ship in ships if len(ship))
    for part, split in splits(dataset).items():
        yield from image_files(dataset, split, f"images/{part}")
    yield "data.yaml", DATA_YAML.format(**(ON_TEST if dataset.has_test_labels else ON_TRAIN)).encode()


def _centre_and_size(boxes: Boxes, row: int) -> Floats:
    corner, size = boxes.xywh[row].reshape(2, 2)
    return np.stack([corner + size / 2, size])


def _corners(quads: Quads, row: int) -> Floats:
    return quads.corners[row].reshape(4, 2)


def _outline(masks: Masks, row: int) -> Floats:
    # YOLO fills a polygon with its edge included, so the label's own would make every ship too large.
    return edge_pixels(masks.take(np.array([row]))).astype(np.float64) + WITHIN_PIXEL


# By label kind: a ship as rows of x and y, in pixels.
POINTS: dict[str, Callable[[Any, int], Floats]] = {
    "bbox": _centre_and_size,
    "rbox": _corners,
    "segm": _outline,
}
