"""AP in each resample of a subset.

A resample is not built and scored. Each image gets a weight, the number of times that it was drawn, and the
one set of matches is counted under all the weightings at once.
"""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints, group_starts
from ..protocol import IOU_THRESHOLDS, RECALL_POINTS
from ..statistics.resamples import times_drawn
from .matching import Matches
from .precision import PrecisionCurves

CELLS_AT_ONCE = 12_000_000  # ships × resamples
CELLS_IN_CACHE = 48_000  # so many cells' temporary arrays fit the processor's cache
LARGEST_SQUARE = 256  # an image is drawn at most 255 times, so the sum of so many weights fits in 16 bits

Weights = NDArray[np.uint16]
Totals = NDArray[np.int32]


def ships_by_image(matches: Matches, images: Bools, size: int) -> Ints:
    """How many ships of a size range each of the subset's images has."""
    image = matches.detections.labels.image[matches.ship_in_range[size]]
    return np.bincount(image, minlength=len(images))[images]


def resampled_ap(
    matches: Matches, curves: PrecisionCurves, images: Bools, size: int, resamples: int
) -> Floats:
    """AP in a size range, as [IoU threshold, resample]. It is NaN in a resample that drew no such ship."""
    detections, ships = matches.detections, ships_by_image(matches, images, size)
    if not ships.any():
        return np.full((len(IOU_THRESHOLDS), resamples), np.nan)
    drawn = times_drawn(detections.label_hash, len(ships), resamples)
    counts = curves.counts(size) & images[detections.image]
    is_matched = np.zeros((len(counts), len(detections) + 1), bool)  # the last column stands for no match
    np.put_along_axis(is_matched, matches.matched[size], True, axis=1)
    is_hit = counts & is_matched[:, :-1]
    # From here on, images are numbered within the subset, and detections among those that ever count.
    rows = np.flatnonzero(counts.any(axis=0))
    image = (np.cumsum(images) - 1)[detections.image[rows]]
    hits = [np.flatnonzero(at_threshold[rows]) for at_threshold in is_hit]
    ignored = [np.flatnonzero(~at_threshold[rows]) for at_threshold in counts]

    width = max(1, CELLS_AT_ONCE // int(ships.sum()))
    blocks = (
        drawn[:, start : start + width].astype(np.uint16, order="C") for start in range(0, resamples, width)
    )
    return np.concatenate([_weighted_ap(weights, image, hits, ignored, ships) for weights in blocks], axis=1)


def _weighted_ap(weights: Weights, image: Ints, hits: list[Ints], ignored: list[Ints], ships: Ints) -> Floats:
    """AP at each IoU threshold for each column of `weights`, or NaN where it leaves no ship.

    `image` has the detections' images, best first. `hits` and `ignored` index it, with one array for each
    IoU threshold. `weights` and `ships` have a row for each image.
    """
    # Whatever the weights, precision peaks only at a hit whose next detection is no hit.
    peaks = [np.flatnonzero(np.append(rows[1:], -1) != rows + 1) for rows in hits]
    # So the detections need to be counted only up to each peak.
    stops = np.unique(np.concatenate([rows[peak] for rows, peak in zip(hits, peaks, strict=True)]))
    counted = _running_totals(weights, image, stops, np.empty((len(stops), weights.shape[1]), np.int32))

    all_ships = np.einsum("i,ir->r", ships, weights)
    tables = _recall_tables(all_ships)
    precision_sums = np.empty((len(hits), weights.shape[1]))
    # The thresholds share these, since fresh memory costs more than the arithmetic on it.
    for_found, for_counted = np.empty((2, max(map(len, peaks)), weights.shape[1]), np.int32)
    for precision_sum, rows, peak, left_out in zip(precision_sums, hits, peaks, ignored, strict=True):
        found = _running_totals(weights, image[rows], peak, for_found[: len(peak)])
        so_far, at = counted, np.searchsorted(stops, rows[peak])
        if len(left_out):
            last_left_out = np.searchsorted(left_out, rows[peak]) - 1
            so_far = _running_totals(weights, image[left_out], last_left_out, for_counted[: len(peak)])
            np.subtract(counted[at], so_far, out=so_far)
            at = np.arange(len(peak))
        precision_sum[:] = _precision_sum(found, so_far, at, *tables)
    return np.where(all_ships > 0, precision_sums / len(RECALL_POINTS), np.nan)


def _running_totals(weights: Weights, image: Ints, at: Ints, out: Totals) -> Totals:
    """The sum of `weights[image[: row + 1]]` for each row in `at`, which rise from -1 or more.

    It sums a square of rows at a time: first along all its lines at once, and then from line to line.
    """
    rows = int(at[-1]) + 1 if len(at) else 0
    if not rows:
        out[:] = 0
        return out
    squares = math.ceil(rows / LARGEST_SQUARE)
    side = math.ceil(math.sqrt(rows / squares))
    square, cell = np.divmod(at, side**2)
    line, place = np.divmod(cell, side)
    cell = place * side + line
    edges = np.searchsorted(square, np.arange(squares + 1)).tolist()
    out[: edges[0]] = 0
    by_place = image.take(np.arange(squares * side**2), mode="clip").reshape(-1, side, side).mT
    before = np.zeros(weights.shape[1], np.int32)
    sums = np.empty((side, side, len(before)), np.uint16)  # [place in its line, line, resample]
    before_line = np.zeros((side + 1, len(before)), np.uint16)
    places, lines = list(pairwise(sums)), list(zip(before_line, sums[-1], before_line[1:], strict=False))
    for images, (first, last) in zip(by_place, pairwise(edges), strict=True):
        weights.take(images, axis=0, out=sums, mode="clip")  # "raise" would copy
        for earlier, later in places:
            np.add(earlier, later, out=later)
        for so_far, own, with_own in lines:
            np.add(so_far, own, out=with_own)
        in_square = sums.reshape(side**2, -1).take(cell[first:last], axis=0)
        in_square += before_line.take(line[first:last], axis=0)
        np.add(in_square, before, out=out[first:last])
        before += before_line[-1]
    return out


def _precision_sum(
    found: Totals, counted: Totals, at: Ints, points_reached: NDArray[np.uint8], table_start: Ints
) -> Floats:
    """Over the recall points. Each peak has a row in `found`, and the row `at` in `counted`."""
    total = np.zeros(found.shape[1])
    step = max(1, min(len(found), CELLS_IN_CACHE // len(total)))
    best = np.zeros((step + 1, len(total)))
    rows = list(best)
    for start in reversed(range(0, len(found), step)):
        stop = min(start + step, len(found))
        best[stop - start] = best[0]  # of all later peaks
        precision = best[: stop - start]
        with np.errstate(invalid="ignore"):  # 0 of 0, which `fmax` passes over
            np.divide(found[start:stop], counted.take(at[start:stop], axis=0), out=precision)
        for row in reversed(range(stop - start)):
            np.fmax(rows[row], rows[row + 1], out=rows[row])  # the best at each peak or after it
        # Each peak's precision stands for the recall points that it is the first to reach.
        points = points_reached.take(found[max(start - 1, 0) : stop] + table_start)
        points[1:] -= points[:-1]
        total += np.einsum("pr,pr->r", precision, points[-len(precision) :])
    return total


def _recall_tables(ships: Ints) -> tuple[NDArray[np.uint8], Ints]:
    """How many recall points are reached with 0, 1, 2 … ships found: one table for each number of ships.

    The tables lie end to end. The second array says where the table for each item of `ships` starts.
    """
    distinct, index = np.unique(ships, return_inverse=True)
    total = distinct.clip(1)[:, None]
    # The fewest ships that reach each point. Rounding can put the product one off what the division says.
    needed = np.ceil(RECALL_POINTS * total).astype(np.int64)
    needed -= (needed - 1) / total >= RECALL_POINTS
    needed += needed / total < RECALL_POINTS
    lengths = np.diff(needed.clip(1), prepend=0, append=total + 1)
    reached = np.repeat(np.tile(np.arange(lengths.shape[1], dtype=np.uint8), len(total)), lengths.ravel())
    return reached, group_starts(total.ravel() + 1)[index]
