"""What is drawn over one image, in any medium."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Bools, Floats
from ...datasets.model import Labels
from ...geometry import Shapes

Rings = Sequence[Sequence[float]]  # each a flat list of x, y

MOST_CROWDS = 20  # drawn on one image

# By the kind of shape. They are made to stand on radar images, which are dark.
COLOURS = {
    "label": "#2fd98f",
    "found": "#cfd8dc",
    "crowd": "#b9a7ff",
    "hits": "#2fd98f",
    "duplicates": "#5db4ff",
    "badly_placed": "#ffd43b",
    "false_alarms": "#ff7a45",
    "missed": "#ff5fd2",
    # Filled regions cannot be dashed, so these three differ in lightness too, for colour-blind readers.
    # A pink or a crimson would look grey to them, like the image under it.
    "right_pixels": "#4d9bff",
    "false_pixels": "#fff04d",
    "missed_pixels": "#e84300",
    "ship_pixels": "#4d9bff",
}


class Shape(NamedTuple):
    kind: str  # a key of COLOURS. For a shape that a report counts, it is the key of that count.
    shapes: Shapes
    row: int  # in `shapes`
    score: float | None = None  # a detection's own, or that of the one that found a ship
    iou: float | None = None
    polygon: Rings | None = None  # that a label's mask was filled from, to draw in place of its pixels' edges

    def rings(self) -> Rings:
        """The outline. A mask's may take long, and has holes: fill it by the even-odd rule."""
        return self.polygon or self.shapes.outline(self.row)

    @property
    def bounds(self) -> Floats:
        """Left, top, right and bottom."""
        return self.shapes.bounds[:, self.row]


@dataclass(frozen=True)
class Overlay:
    ship_count: int
    ships: list[Shape]  # fewer than `ship_count` if the caller set a limit
    predictions: list[Shape]  # the most important first
    counts: dict[str, int]  # by the keys of the task's counts


class Window(NamedTuple):
    """A part of an image, in whole pixels."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def size(self) -> tuple[int, int]:
        return self.right - self.left, self.bottom - self.top

    def meets(self, bounds: Floats) -> Bools:
        """For each column of left, top, right and bottom."""
        left, top, right, bottom = bounds
        return (left <= self.right) & (right >= self.left) & (top <= self.bottom) & (bottom >= self.top)


class Outline(NamedTuple):
    """A shape as plain numbers, for a figure."""

    kind: str
    rings: Rings
    exact: bool = True


def box_rings(shape: Shape) -> Rings:
    left, top, right, bottom = shape.bounds.tolist()
    return [[left, top, right, top, right, bottom, left, bottom]]


def crowds_on(labels: Labels, image: int) -> list[Shape]:
    if not (crowds := labels.crowds):
        return []
    rows = range(*np.searchsorted(crowds.image, [image, image + 1]))
    return [Shape("crowd", crowds.shapes, row) for row in rows[:MOST_CROWDS]]


def ships_on(labels: Labels, image: int) -> range:
    """The rows of one image's labels."""
    return range(*np.searchsorted(labels.image, [image, image + 1]))
