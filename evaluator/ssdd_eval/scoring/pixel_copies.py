"""Tells masks that were copied from the public labels from a model's.

An outline is made of pixel edges, each with ship on one side and background on the other. The measure is
the share of a label's edges that the prediction has too, at the shift and the erosion or dilation that suit
the image best. A copy keeps nearly all of them, whatever was added elsewhere. A model finds the ship, but
not each step of its outline.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bools
from ..geometry.bitmaps import Bitmap

FEWEST_SHIPS = 10
FEWEST_IMAGES, MOST_IMAGES = 10, 250
# A shorter outline can be met by chance. Of a longer one, evenly spaced edges are enough.
FEWEST_EDGES, MOST_EDGES = 40, 200
MAX_SHIFT, MAX_GROWTH = 4, 2  # pixels
COPIED_EDGES = 0.9  # the share from which an image counts as copied
FEWEST_COPIED = 4


class Limits(NamedTuple):
    """An entry is held from any of these up."""

    copied_images: float  # their share
    typical_edges: float  # the median, over the images, of the share of edges
    iou: float


# On SSDD, real models share about 0.4 of a typical image's edges, and never more than 0.7 of any image's.
SSDD_LIMITS = Limits(copied_images=0.0, typical_edges=0.6, iou=0.9)
# Other ships may have sharper or straighter outlines, which a model can follow.
OTHER_LIMITS = Limits(copied_images=0.5, typical_edges=0.85, iou=0.97)


def copied_from_labels(pairs: Sequence[tuple[Bitmap, Bitmap]], iou: float, limits: Limits) -> str | None:
    """The reason to hold an entry, from the prediction and the label of each image that has a ship."""
    judged = (shared_edges(*pair) for pair in pairs[:: math.ceil(len(pairs) / MOST_IMAGES) or 1])
    shared = np.array([share for share in judged if share is not None])
    if len(shared) >= FEWEST_IMAGES:
        copied = np.count_nonzero(shared >= COPIED_EDGES)
        if copied >= max(FEWEST_COPIED, limits.copied_images * len(shared)):
            return f"{copied} of {len(shared)} images repeat the outlines of the public labels."
        if (typical := np.median(shared)) >= limits.typical_edges:
            return f"A typical image repeats {typical:.0%} of the outline in the public labels exactly."
    if iou >= limits.iou:
        return f"An IoU of {100 * iou:.1f} is far above what models reach."
    return None


def shared_edges(prediction: Bitmap, label: Bitmap) -> float | None:
    """None if the outline is too short to tell."""
    predicted, labelled = _around_ships(prediction.pixels(), label.pixels())
    shifts = (2 * MAX_SHIFT + 1,) * 2
    nearby = sliding_window_view(_edges(predicted), shifts, axis=(1, 2))
    shares = []
    for disguised in _disguises(labelled):
        edges = _edges(disguised)
        at = np.flatnonzero(edges != 0)
        if len(at) >= FEWEST_EDGES:
            at = at[:: math.ceil(len(at) / MOST_EDGES)]
            same = nearby[np.unravel_index(at, edges.shape)] == edges.flat[at][:, None, None]
            shares.append(same.sum(axis=0).max() / len(at))
    return max(shares, default=None)


def _around_ships(predicted: Bools, labelled: Bools) -> tuple[Bools, Bools]:
    """Both, cut to the labelled ships with room to grow. The prediction also has room to shift."""
    rows, columns = (np.flatnonzero(labelled.any(axis=axis)) for axis in (1, 0))
    top, bottom, left, right = rows[0], rows[-1] + 1, columns[0], columns[-1] + 1
    room = MAX_GROWTH + 1
    more = room + MAX_SHIFT
    return (
        np.pad(predicted, more)[top : bottom + 2 * more, left : right + 2 * more],
        np.pad(labelled[top:bottom, left:right], room),
    )


def _edges(pixels: Bools) -> np.ndarray:
    """The change to the next pixel, as [down or right, y, x]: 1 into a ship, and -1 out of one."""
    level = pixels.astype(np.int8)
    return np.stack([level[1:, :-1], level[:-1, 1:]]) - level[:-1, :-1]


def _disguises(label: Bools) -> Iterator[Bools]:
    """The label, and the label dilated and eroded by a cross and by a square."""
    yield label
    for diagonals in (False, True):
        ships, background = label, ~label
        for _ in range(MAX_GROWTH):
            ships, background = _dilate(ships, diagonals), _dilate(background, diagonals)
            yield ships
            yield ~background


def _dilate(pixels: Bools, diagonals: bool) -> Bools:
    """By one pixel."""
    taller = pixels.copy()
    taller[1:] |= pixels[:-1]
    taller[:-1] |= pixels[1:]
    source = taller if diagonals else pixels
    grown = taller.copy()
    grown[:, 1:] |= source[:, :-1]
    grown[:, :-1] |= source[:, 1:]
    return grown
