"""The layout of Ultralytics and YOLOv5, for boxes, rotated boxes and masks."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..arrays import Floats
from ..geometry import Boxes, Masks, Quads
from .contour import edge_pixels
from .loadable import loadable
from .parts import Export, File, class_name, spaced, text

# Near the pixel's centre, and in the same pixel whether a reader rounds or truncates.
WITHIN_PIXEL = 0.4

MOVING = "If you move this folder, change path. Ultralytics 8.4 also works without that line."
NO_VAL = "No images are held out, so val is the training split, and its scores are too high."


def yolo_files(export: Export) -> Iterator[File]:
    yield from loadable(export, _label_files(export))
    yield from export.images("images/{}")
    yield "data.yaml", _data_yaml(export)


def _label_files(export: Export) -> Iterator[File]:
    points_of = POINTS[export.label_kind]
    for part, split in export.labelled_splits.items():
        labels = split.labels[export.label_kind]
        rows_by_image = labels.rows_by_image(len(split.names))
        for name, size, rows in zip(split.names, split.size, rows_by_image, strict=True):
            ships = (points_of(labels.shapes, row) / size for row in rows)
            yield f"labels/{part}/{name}.txt", text(f"0 {spaced(ship.flat)}" for ship in ships if len(ship))


def _data_yaml(export: Export) -> bytes:
    import yaml  # slow to import

    content = {
        # Without it, YOLOv5 and older Ultralytics look for the images in a folder of their own.
        "path": export.folder.resolve().as_posix(),
        **{role: f"images/{part}" for role, part in export.roles.items()},
        "nc": 1,
        "names": {0: class_name(export.dataset)},
    }
    comments = text(f"# {line}" for line in ([MOVING] if export.val_names else [MOVING, NO_VAL]))
    return comments + yaml.safe_dump(content, sort_keys=False).encode()


def _centre_and_size(boxes: Boxes, row: int) -> Floats:
    x, y, width, height = boxes.xywh[row].tolist()
    return np.array([[x + width / 2, y + height / 2], [width, height]])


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
