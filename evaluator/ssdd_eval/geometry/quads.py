from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from .pairs import Overlaps, overlaps_where_bounds_meet
from .raster import Rings

# The hull of four points is the largest of their three quadrilaterals and four triangles.
HULL_ORDERS = np.array(
    [[0, 1, 2, 3], [0, 1, 3, 2], [0, 2, 1, 3], [0, 1, 2, 2], [0, 1, 3, 3], [0, 2, 3, 3], [1, 2, 3, 3]]
)
# An IoU of exactly 0.75 must not fall under that threshold through rounding noise.
IOU_DECIMALS = 12
PAIRS_IN_CACHE = 4096  # so many pairs' temporary arrays fit the processor's cache
EQUAL_LENGTH = 1e-9  # relative; a square must stay one through rounding noise


@dataclass(frozen=True, eq=False)
class Quads:
    """Convex quadrilaterals, one row of x1, y1 … x4, y4 each, in order around the edge."""

    corners: Floats

    @classmethod
    def hulls(cls, corners: Floats) -> Quads:
        """The convex hull of each row's four points. A row that is already convex keeps its order."""
        x, y = _points(corners)
        best = np.argmax([np.abs(_signed_area(x[order], y[order])) for order in HULL_ORDERS], axis=0)
        hulls = corners.reshape(-1, 4, 2).copy()
        not_convex = np.flatnonzero(best)
        hulls[not_convex] = hulls[not_convex[:, None], HULL_ORDERS[best[not_convex]]]
        return cls(hulls.reshape(-1, 8))

    @cached_property
    def area(self) -> Floats:
        return np.abs(_signed_area(*_points(self.corners)))

    @cached_property
    def bounds(self) -> Floats:
        points = _points(self.corners)
        return np.concatenate([points.min(axis=1), points.max(axis=1)])

    def take(self, rows: Ints) -> Quads:
        return Quads(self.corners.take(rows, axis=0))

    def redrawn(self, outlines: Sequence[Rings]) -> Quads:
        return Quads.hulls(np.array(outlines, dtype=float).reshape(-1, 8))

    def numbers(self) -> list:
        return self.corners.tolist()

    def to_bytes(self) -> bytes:
        return self.corners.astype("<f8").tobytes()

    def identity(self, row: int) -> bytes:
        return self.corners[row].tobytes()

    def outline(self, row: int) -> list[list[float]]:
        return [self.corners[row].tolist()]

    def overlaps(self, image: Ints, ships: Quads, ship_image: Ints, are_crowds: bool = False) -> Overlaps:
        def iou(own: Ints, ship: Ints) -> Floats:
            shared = np.zeros(len(own))
            for start in range(0, len(own), PAIRS_IN_CACHE):
                part = slice(start, start + PAIRS_IN_CACHE)
                shared[part] = _shared_area(self.corners[own[part]], ships.corners[ship[part]])
            union = self.area[own] if are_crowds else self.area[own] + ships.area[ship] - shared
            have_area = (self.area[own] > 0) & (ships.area[ship] > 0)
            return np.divide(shared, union, out=np.zeros_like(shared), where=have_area).round(IOU_DECIMALS)

        return overlaps_where_bounds_meet(self.bounds, image, ships.bounds, ship_image, iou)

    def angles_to(self, other: Quads) -> Floats:
        """The angle between the long axes of row i here and row i there, in degrees from 0 to 90.

        Two lines join the middles of a quadrilateral's opposite sides, and its long axis is the longer one.
        If they are equally long, as in a square, the one that gives the smaller angle counts.
        """
        own, others = _long_axes(self.corners)[:, None], _long_axes(other.corners)[None]
        turn = np.abs(np.angle(own * others.conj(), deg=True))
        return np.minimum(turn, 180 - turn).min(axis=(0, 1))


def rotated_corners(boxes: Floats) -> Floats:
    """Corners from rows of centre x, centre y, width, height and radians, clockwise on screen."""
    x, y, width, height, angle = boxes.T
    cos, sin = np.cos(angle), np.sin(angle)
    along, across = np.outer([0.5, 0.5, -0.5, -0.5], width), np.outer([0.5, -0.5, -0.5, 0.5], height)
    return np.stack([x + along * cos - across * sin, y + along * sin + across * cos]).T.reshape(-1, 8)


def box_around(points: Sequence[float]) -> list[float]:
    """The upright box, as x, y, width and height, of a flat list of x and y."""
    xs, ys = points[::2], points[1::2]
    return [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]


def _long_axes(corners: Floats) -> NDArray[np.complex128]:
    """As x + iy, in two rows. The rows differ only where a quadrilateral has two long axes."""
    x, y = _points(corners)
    a, b, c, d = x + 1j * y
    midlines = np.stack([(c + d) - (a + b), (d + a) - (b + c)]) / 2
    length = np.abs(midlines)
    is_long = length >= length.max(axis=0) * (1 - EQUAL_LENGTH)
    return np.where(is_long, midlines, midlines[::-1])


def _points(corners: Floats) -> Floats:
    """As [x or y, corner, quadrilateral], so that NumPy's inner loops run over the quadrilaterals."""
    return np.ascontiguousarray(corners.reshape(-1, 4, 2).T)


def _signed_area(x: Floats, y: Floats) -> Floats:
    return ((x[2] - x[0]) * (y[3] - y[1]) - (y[2] - y[0]) * (x[3] - x[1])) / 2


def _edges(corners: Floats) -> tuple[Floats, ...]:
    """Each edge as a line over x: where it starts and ends, its height at the start, slope and direction."""
    x, y = _points(corners)
    next_x, next_y = np.roll(x, -1, axis=0), np.roll(y, -1, axis=0)
    run = next_x - x
    slope = np.divide(next_y - y, run, out=np.zeros_like(run), where=np.abs(run) > 1e-100)
    return np.minimum(x, next_x), np.maximum(x, next_x), np.where(run > 0, y, next_y), slope, np.sign(run)


def _shared_area(a: Floats, b: Floats) -> Floats:
    """Area common to row i of `a` and row i of `b`.

    Two intervals share half the signed sum of the four distances between their ends. Integrated over x,
    that is a sum over pairs of edges of the area between them. Unlike clipping, it has no special case
    for shared corners or collinear edges.
    """
    a_start, a_end, a_y, a_slope, a_direction = (part[:, None] for part in _edges(a))
    b_start, b_end, b_y, b_slope, b_direction = (part[None] for part in _edges(b))
    left = np.maximum(a_start, b_start)
    width = np.minimum(a_end, b_end) - left
    np.maximum(width, 0, out=width)
    gap_left = (a_y - b_y) + a_slope * (left - a_start) - b_slope * (left - b_start)
    gap_right = gap_left + (a_slope - b_slope) * width
    twice_mean_gap = np.abs(gap_left) + np.abs(gap_right)
    crossing = np.minimum(gap_left * gap_right, 0)  # edges that cross enclose two triangles
    twice_mean_gap += 2 * crossing / (twice_mean_gap + 1e-300)
    return np.abs((twice_mean_gap * width * (a_direction * b_direction)).sum(axis=(0, 1))) / 4
