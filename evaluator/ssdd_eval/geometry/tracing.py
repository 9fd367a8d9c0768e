"""A mask's outline, for drawing. The work follows the number of its runs, whatever the size of its image."""

import numpy as np

from ..arrays import Ints
from .rle import run_lengths


def trace(counts: bytes, height: int) -> list[list[float]]:
    x, y = _corners(run_lengths(counts), height)
    # Down a column, and along a row, edges join the corners in pairs: 0 with 1, 2 with 3.
    # So `n ^ 1` is the corner at the other end of the edge from corner n.
    by_row = np.argsort(y, kind="stable")
    left_or_right = by_row[np.argsort(by_row) ^ 1].tolist()
    unvisited = dict(enumerate(zip(x.tolist(), y.tolist(), strict=True)))
    rings = []
    for corner in range(0, len(x), 2):
        ring: list[float] = []
        while corner in unvisited:
            ring += unvisited.pop(corner) + unvisited.pop(corner ^ 1)
            corner = left_or_right[corner ^ 1]
        if ring:
            rings.append(ring)
    return rings


def _corners(runs: Ints, height: int) -> tuple[Ints, Ints]:
    """The points at which the outline turns, ordered by x and then by y.

    A run that ends at (x, y) flips every later pixel: the rest of its column, and all columns to the right.
    That region has four corners of its own, and two at the image's right edge that the next flip cancels.
    The mask's corners are the points that an odd number of these regions have as a corner.
    """
    x, y = np.divmod(np.cumsum(runs)[: len(runs) // 2 * 2], height)
    column = height + 1  # a point is numbered x * column + y
    points = [x * column + y, x * column + height, (x + 1) * column, (x + 1) * column + y]
    distinct, times = np.unique(np.concatenate(points), return_counts=True)
    return np.divmod(distinct[times % 2 == 1], column)
