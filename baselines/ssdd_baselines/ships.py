"""A ship that a detector found, and its rows in COCO results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ssdd_eval.arrays import Bools, Floats
from ssdd_eval.geometry.raster import compress

from .pixels import Grey
from .results import Details, Results

CentreFilter = Callable[[Floats], Bools]  # from the centres of ships, to those to report


class Mask(NamedTuple):
    left: int
    top: int
    pixels: Bools


class Ship(NamedTuple):
    scores: Mapping[str, float]  # for each task in which it has a shape
    box: Floats  # x1, y1, x2, y2
    corners: Floats | None = None  # [4, 2]
    mask: Mask | None = None

    @property
    def outline(self) -> Floats:
        """The corners of its rotated box, or else of its box."""
        return self.box[[[0, 1], [2, 1], [2, 3], [0, 3]]] if self.corners is None else self.corners

    def moved(self, x: int, y: int) -> Ship:
        corners = None if self.corners is None else self.corners + np.array([x, y])
        mask = self.mask and Mask(self.mask.left + x, self.mask.top + y, self.mask.pixels)
        return Ship(self.scores, self.box + np.array([x, y, x, y]), corners, mask)


class ShipFinder(Protocol):
    tasks: tuple[str, ...]
    details: Details

    def find(self, pixels: Grey, keep: CentreFilter | None = None) -> list[Ship]:
        """`keep` is given for a tile of a scene."""


def _box_fields(ship: Ship, height: int, width: int) -> dict[str, Any]:
    return {"bbox": np.concatenate([ship.box[:2], ship.box[2:] - ship.box[:2]]).round(2).tolist()}


def _rotated_box_fields(ship: Ship, height: int, width: int) -> dict[str, Any]:
    return {"bbox": ship.outline.round(2).ravel().tolist()}


def _mask_fields(ship: Ship, height: int, width: int) -> dict[str, Any]:
    assert ship.mask
    return {"segmentation": {"size": [height, width], "counts": _run_lengths(ship.mask, height, width)}}


SHAPE_FIELDS = {"bbox": _box_fields, "rbox": _rotated_box_fields, "segm": _mask_fields}


def as_results(ships: Iterable[Ship], tasks: Sequence[str], height: int, width: int) -> Results:
    results: Results = {task: [] for task in tasks}
    for ship in ships:
        for task, score in ship.scores.items():
            results[task].append({"score": round(score, 5)} | SHAPE_FIELDS[task](ship, height, width))
    return results


def _run_lengths(mask: Mask, height: int, width: int) -> str:
    """At a cost that follows the ship's size, and not the scene's."""
    x, y = np.nonzero(np.diff(mask.pixels.T, prepend=False, append=False))
    # A run from the foot of one column into the head of the next has no change between them.
    changes, times = np.unique((x + mask.left) * height + y + mask.top, return_counts=True)
    runs = np.diff(changes[times == 1], prepend=0, append=width * height).tolist()
    return compress(runs if runs[-1] else runs[:-1], width, height).decode()
