"""Finds the pairs of shapes that are worth an exact overlap."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, batches, ranges

PAIRS_AT_ONCE = 200_000
LEFT, TOP, RIGHT, BOTTOM = range(4)  # the rows of bounds


class Overlaps(NamedTuple):
    """The pairs with an IoU above 0, ordered by detection and then by ship."""

    detection: Ints
    ship: Ints
    iou: Floats

    def take(self, pairs: Bools | Ints) -> Overlaps:
        rows = np.flatnonzero(pairs) if pairs.dtype == bool else pairs  # a mask would be searched three times
        return Overlaps(self.detection.take(rows), self.ship.take(rows), self.iou.take(rows))

    @classmethod
    def join(cls, parts: Iterable[tuple[Ints, Ints, Floats]]) -> Overlaps:
        nothing = (np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
        detection, ship, iou = map(np.concatenate, zip(nothing, *parts, strict=True))
        return cls(detection, ship, iou).take(iou > 0)


def overlaps_where_bounds_meet(
    bounds: Floats,
    image: Ints,
    ship_bounds: Floats,
    ship_image: Ints,
    iou: Callable[[Ints, Ints], Floats],
) -> Overlaps:
    """`iou` measures pairs of rows. Ships are ordered by image."""
    first_ship = np.searchsorted(ship_image, np.arange(image.max(initial=0) + 2))
    ships_in_image = np.diff(first_ship)[image]
    parts = []
    for rows in batches(ships_in_image, PAIRS_AT_ONCE):
        own = np.repeat(np.arange(rows.start, rows.stop), ships_in_image[rows])
        ship = ranges(first_ship[image[rows]], ships_in_image[rows])
        for low, high in ((LEFT, RIGHT), (TOP, BOTTOM)):
            meet = np.flatnonzero(
                (bounds[low][own] < ship_bounds[high][ship]) & (ship_bounds[low][ship] < bounds[high][own])
            )
            own, ship = own[meet], ship[meet]
        parts.append((own, ship, iou(own, ship)))
    return Overlaps.join(parts)
