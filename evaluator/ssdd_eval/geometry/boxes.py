from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from .pairs import Overlaps, overlaps_where_bounds_meet
from .raster import Rings


@dataclass(frozen=True, eq=False)
class Boxes:
    """Upright boxes, one row of x, y, width and height each."""

    xywh: Floats

    @cached_property
    def area(self) -> Floats:
        return self.xywh[:, 2] * self.xywh[:, 3]

    @cached_property
    def bounds(self) -> Floats:
        x, y, width, height = self.xywh.T
        return np.stack([x, y, x + width, y + height])

    def take(self, rows: Ints) -> Boxes:
        return Boxes(self.xywh.take(rows, axis=0))

    def redrawn(self, outlines: Sequence[Rings]) -> Boxes:
        corners = np.array(outlines, dtype=float).reshape(-1, 4, 2)
        top_left, bottom_right = corners[:, 0], corners[:, 2]
        return Boxes(np.hstack([top_left, (bottom_right - top_left).clip(0)]))

    def numbers(self) -> list:
        return self.xywh.tolist()

    def to_bytes(self) -> bytes:
        return self.xywh.astype("<f8").tobytes()

    def identity(self, row: int) -> bytes:
        return self.xywh[row].tobytes()

    def outline(self, row: int) -> list[list[float]]:
        left, top, right, bottom = self.bounds[:, row].tolist()
        return [[left, top, right, top, right, bottom, left, bottom]]

    def overlaps(self, image: Ints, ships: Boxes, ship_image: Ints, are_crowds: bool = False) -> Overlaps:
        def iou(own: Ints, ship: Ints) -> Floats:
            # The operations and their order are pycocotools', so that an IoU on a threshold falls alike.
            a, b = self.bounds.take(own, axis=1), ships.bounds.take(ship, axis=1)
            start: Floats = np.maximum(a[:2], b[:2])
            end: Floats = np.minimum(a[2:], b[2:])
            width, height = end - start
            shared = width * height
            union = self.area[own] if are_crowds else self.area[own] + ships.area[ship] - shared
            return np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)

        return overlaps_where_bounds_meet(self.bounds, image, ships.bounds, ship_image, iou)
