"""Finds the pairs of shapes that are worth an exact overlap."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, batches, ranges

PAIRS_AT_ONCE = 200_000


class Overlaps(NamedTuple):
    """The pairs with an IoU above 0, ordered by detection and then by ship."""

    detection: Ints
    ship: Ints
    iou: Floats

    @classmethod
    def join(cls, parts: Iterable[tuple[Ints, Ints, Floats]]) -> "Overlaps":
        nothing = (np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
        detection, ship, iou = map(np.concatenate, zip(nothing, *parts, strict=True))
        positive = iou > 0
        return cls(detection[positive], ship[positive], iou[positive])


def overlaps_where_bounds_meet(
    bounds: Floats,
    image: Ints,
    ship_bounds: Floats,
    ship_image: Ints,
    iou: Callable[[Ints, Ints], Floats],
) -> Overlaps:
    """Bounds are four rows: left, top, right, bottom. Ships are ordered by image."""
    first_ship = np.searchsorted(ship_image, np.arange(image.max(initial=0) + 2))
    ships_beside = np.diff(first_ship)[image]
    parts = []
    for rows in batches(ships_beside, PAIRS_AT_ONCE):
        own = np.repeat(np.arange(rows.start, rows.stop), ships_beside[rows])
        ship = ranges(first_ship[image[rows]], ships_beside[rows])
        for low, high in ((0, 2), (1, 3)):
            meet = np.flatnonzero(
                (bounds[low][own] < ship_bounds[high][ship]) & (ship_bounds[low][ship] < bounds[high][own])
            )
            own, ship = own[meet], ship[meet]
        parts.append((own, ship, iou(own, ship)))
    return Overlaps.join(parts)
