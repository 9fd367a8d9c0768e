"""COCO's layout, for YOLOX, MMDetection, MMRotate 1, Detectron2 and torchvision."""

from collections.abc import Iterator

import msgspec
import numpy as np

from ..arrays import Floats
from ..datasets import Split
from ..geometry import Quads
from .coco_document import coco_content
from .loadable import coco_path, loadable
from .parts import Entry, Export, Link

XYWHA_ABS = 4  # Detectron2's BoxMode


def coco_files(export: Export) -> Iterator[Entry]:
    yield from loadable(export)
    yield from export.images("images/{}")
    dataset = export.dataset
    for role, part in export.roles.items():
        if not (split := export.splits.get(part)):
            continue
        # YOLOX knows only COCO 2017's own names, and the others' stock configs have them too.
        yield f"annotations/instances_{role}2017.json", Link(coco_path(part))
        for file in map(dataset.image_file_name, filter(dataset.has_image, split.names)):
            yield f"{role}2017/{file}", Link(f"images/{part}/{file}")
        if isinstance(split.labels[export.label_kind].shapes, Quads):
            yield f"annotations/rotated_{role}.json", _with_five_numbers(export, split)


def _with_five_numbers(export: Export, split: Split) -> bytes:
    """For Detectron2. It needs a file of its own, since MMRotate fails on a `bbox` of five numbers."""
    content = coco_content(export.dataset, split, export.label_kind)
    ships = content["annotations"]
    boxes = rectangles_around(np.reshape([ship["poly"] for ship in ships], (-1, 8)))
    for ship, box in zip(ships, boxes.tolist(), strict=True):
        ship.update(bbox=box, bbox_mode=XYWHA_ABS)
    return msgspec.json.encode(content)


def rectangles_around(corners: Floats) -> Floats:
    """The smallest around each convex quadrilateral, which has a side on one of its edges.

    A row is the centre's x and y, the long side, the short side, and degrees anticlockwise from -90 up to 90.
    """
    points = corners[:, 0::2] + 1j * corners[:, 1::2]
    edges = np.roll(points, -1, axis=1) - points
    turn = np.angle(edges)
    direction = np.exp(1j * turn)
    upright = points[:, None, :] / direction[:, :, None]  # [quadrilateral, edge, corner]
    left, right = upright.real.min(axis=2), upright.real.max(axis=2)
    top, bottom = upright.imag.min(axis=2), upright.imag.max(axis=2)
    width, height = right - left, bottom - top
    centre = direction * (left + right + 1j * (top + bottom)) / 2
    degrees = np.where(width >= height, 0, 90) - turn * 180 / np.pi
    long, short = np.maximum(width, height), np.minimum(width, height)
    boxes = np.stack([centre.real, centre.imag, long, short, (degrees + 90) % 180 - 90], axis=2)
    smallest = (width * height).argmin(axis=1)
    return boxes[np.arange(len(boxes)), smallest].round(6)
