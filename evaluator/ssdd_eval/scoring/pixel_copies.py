"""Tells masks that were copied from the public labels from a model's.

An outline is made of pixel edges, each with ship on one side and background on the other. The measure is
the share of a label's edges that the prediction has too, at the shift and the erosion or dilation that suit
the image best. A copy keeps nearly all of them, whatever was added elsewhere. A model finds the ship, but
not each step of its outline.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..arrays import Bools
from ..geometry.bitmaps import Bitmap

FEWEST_IMAGES, MOST_IMAGES = 10, 250
MOST_EDGES = 200  # of one outline, evenly spaced
MAX_SHIFT, MAX_GROWTH = 4, 2  # pixels

COPIED_EDGES = 0.9
COPIED_SHARE, FEWEST_COPIED = 0.2, 5
NOISY_EDGES = 0.75
UNREACHED_IOU = 0.93


def copied_from_labels(pairs: Sequence[tuple[Bitmap, Bitmap]], iou: float | None) -> str | None:
    """The reason to hold an entry, from the prediction and the label of each image that has a ship."""
    if len(pairs) < FEWEST_IMAGES or not iou:
        return None
    step = -(-len(pairs) // MOST_IMAGES)
    shared = np.array([shared_edges(*pair) for pair in pairs[::step]])
    copied = shared >= COPIED_EDGES
    if copied.sum() >= max(FEWEST_COPIED, COPIED_SHARE * len(shared)):
        return f"{copied.mean():.0%} of the images repeat the outlines of the public labels."
    if (typical := np.median(shared)) >= NOISY_EDGES:
        return f"A typical image repeats {typical:.0%} of the outline of its public label, pixel for pixel."
    if iou >= UNREACHED_IOU:
        return f"An IoU of {100 * iou:.1f} is far above what models reach."
    return None


def shared_edges(prediction: Bitmap, label: Bitmap) -> float:
    predicted, labelled = _around_ships(prediction.pixels(), label.pixels())
    shifts = (2 * MAX_SHIFT + 1,) * 2
    nearby = sliding_window_view(_edges(predicted), shifts, axis=(1, 2))
    best = 0.0
    for disguised in _disguises(labelled):
        edges = _edges(disguised)
        at = np.flatnonzero(edges != 0)
        if len(at):
            at = at[:: -(-len(at) // MOST_EDGES)]
            same = nearby[np.unravel_index(at, edges.shape)] == edges.flat[at][:, None, None]
            best = max(best, same.sum(axis=0).max() / len(at))
    return best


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
            ships, background = dilate(ships, diagonals), dilate(background, diagonals)
            yield ships
            yield ~background


def dilate(pixels: Bools, diagonals: bool) -> Bools:
    """By one pixel."""
    taller = pixels.copy()
    taller[1:] |= pixels[:-1]
    taller[:-1] |= pixels[1:]
    source = taller if diagonals else pixels
    grown = taller.copy()
    grown[:, 1:] |= source[:, :-1]
    grown[:, :-1] |= source[:, 1:]
    return grown
