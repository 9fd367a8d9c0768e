"""Ultralytics' layout, for its detect, obb and segment tasks."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from ..datasets import Dataset
from ..geometry import Boxes, Quads, Shapes
from .contour import edge_pixels
from .parts import File, image_files, spaced, splits, text

# Near the pixel's centre, and in the same pixel whether a reader rounds or truncates.
WITHIN_PIXEL = 0.4

# With no `path`, Ultralytics starts from this file's folder, so the export can be moved.
DATA_YAML = """\
# val is the test split. Report last.pt: best.pt is chosen on val, which flatters its score.
train: images/train
val: images/test
test: images/test
names:
  0: ship
"""


def yolo_files(dataset: Dataset, task: str) -> Iterator[File]:
    for part, split in splits(dataset).items():
        labels = split.labels[task]
        for name, size, rows in zip(
            split.names, split.size, labels.rows_by_image(len(split.names)), strict=True
        ):
            ships = (_points(labels.shapes, row) / size for row in rows)
            yield f"labels/{part}/{name}.txt", text(f"0 {spaced(ship.flat)}" for ship in ships if len(ship))
        yield from image_files(dataset, split, f"images/{part}")
    yield "data.yaml", DATA_YAML.encode()


def _points(shapes: Shapes, row: int) -> Floats:
    if isinstance(shapes, Boxes):
        corner, extent = shapes.xywh[row].reshape(2, 2)
        return np.stack([corner + extent / 2, extent])
    if isinstance(shapes, Quads):
        return shapes.corners[row].reshape(4, 2)
    # YOLO fills a polygon with its edge included, so the label's own would make every ship too large.
    return edge_pixels(shapes.take(np.array([row]))).astype(np.float64) + WITHIN_PIXEL
