"""AP in each resample of a subset.

A resample is not built and scored. Each image gets a weight, the number of times that it was drawn, and the
one set of matches is counted under all the weightings at once.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints, accumulate_rows, group_starts
from ..protocol import IOU_THRESHOLDS, RECALL_POINTS
from ..statistics.resamples import times_drawn
from .matching import Matches

CELLS_AT_ONCE = 8_000_000  # ships × resamples


def ships_by_image(matches: Matches, images: Bools, size: int) -> Ints:
    """How many ships of a size range each of the subset's images has."""
    image = matches.detections.labels.image[matches.ship_in_range[size]]
    return np.bincount(image, minlength=len(images))[images]


def resampled_ap(matches: Matches, images: Bools, size: int, resamples: int) -> Floats:
    """AP in a size range, as [IoU threshold, resample]. It is NaN in a resample that drew no such ship."""
    detections, ships = matches.detections, ships_by_image(matches, images, size)
    if not ships.any():
        return np.full((len(IOU_THRESHOLDS), resamples), np.nan)
    drawn = times_drawn(detections.label_hash, len(ships), resamples)
    matched, in_range = matches.matched[size], matches.ship_in_range[size]
    is_found = images[detections.labels.image] & (matched < len(detections))

    # A matched detection counts if its ship is in the size range. Any other counts if it is so itself,
    # and lies in no crowd region.
    is_hit = np.zeros((len(matched), len(detections)), bool)
    counts = np.tile(matches.detection_in_range[size] & images[detections.image], (len(matched), 1))
    counts &= ~matches.in_crowd
    threshold, ship = np.nonzero(is_found)
    cells = threshold, matched[threshold, ship]
    is_hit[cells] = counts[cells] = in_range[ship]
    # From here on, images are numbered within the subset, and detections among those that ever count.
    rows = np.flatnonzero(counts.any(axis=0))
    image = (np.cumsum(images) - 1)[detections.image[rows]]
    hits = [np.flatnonzero(at_threshold[rows]) for at_threshold in is_hit]
    ignored = [np.flatnonzero(~at_threshold[rows]) for at_threshold in counts]

    most_in_an_image = int(max(detections.rank_in_image.max(initial=0) + 1, ships.max()))
    smallest_type = np.min_scalar_type(len(drawn) * most_in_an_image)  # for any total
    width = max(1, CELLS_AT_ONCE // int(ships.sum()))
    blocks = (drawn[:, start : start + width].astype(smallest_type) for start in range(0, resamples, width))
    return np.concatenate([_weighted_ap(weights, image, hits, ignored, ships) for weights in blocks], axis=1)


def _weighted_ap(
    weights: NDArray[np.integer[Any]], image: Ints, hits: list[Ints], ignored: list[Ints], ships: Ints
) -> Floats:
    """AP at each IoU threshold for each column of `weights`, or NaN where it leaves no ship.

    `image` has the detections' images, best first. `hits` and `ignored` index it, with one array for each
    IoU threshold. `weights` and `ships` have a row for each image.
    """
    # Whatever the weights, precision peaks only at a hit whose next detection is no hit.
    peaks = [np.flatnonzero(np.append(rows[1:], -1) != rows + 1) for rows in hits]
    # So the detections need to be counted only up to each peak.
    at_peaks = np.concatenate([rows[peak] for rows, peak in zip(hits, peaks, strict=True)])
    stops = np.flatnonzero(np.bincount(at_peaks)) + 1
    counted = np.empty((len(stops), weights.shape[1]), weights.dtype)
    for total, (start, stop) in zip(counted, pairwise([0, *stops.tolist()]), strict=True):
        between_stops = weights.take(image[start:stop], axis=0)
        np.add.reduce(between_stops, axis=0, dtype=weights.dtype, out=total)
    accumulate_rows(np.add, counted)

    all_ships = np.einsum("i,ir->r", ships, weights)
    points_reached, table_start = _recall_tables(all_ships)
    precision_sums = np.empty((len(hits), weights.shape[1]))
    # The thresholds share these, since fresh memory costs more than the arithmetic on it.
    shape = max(map(len, peaks)), weights.shape[1]
    precisions, places = np.empty(shape), np.empty(shape, np.intp)
    for precision_sum, rows, peak, left_out in zip(precision_sums, hits, peaks, ignored, strict=True):
        found = accumulate_rows(np.add, weights.take(image[rows], axis=0))[peak]
        so_far = counted[np.searchsorted(stops, rows[peak] + 1)]
        if len(left_out):
            taken_back = np.zeros((len(left_out) + 1, weights.shape[1]), weights.dtype)
            taken_back[1:] = weights.take(image[left_out], axis=0)
            so_far -= accumulate_rows(np.add, taken_back)[np.searchsorted(left_out, rows[peak])]
        precision, place = precisions[: len(peak)], places[: len(peak)]
        np.maximum(so_far, 1, out=so_far)
        np.divide(found, so_far, out=precision)
        accumulate_rows(np.maximum, precision[::-1])  # the best at each peak or after it
        # Each peak's precision stands for the recall points that it is the first to reach.
        np.add(found, table_start, out=place)
        new_points = points_reached.take(place)
        new_points[1:] -= new_points[:-1].copy()
        precision_sum[:] = np.einsum("pr,pr->r", precision, new_points)
    return np.where(all_ships > 0, precision_sums / len(RECALL_POINTS), np.nan)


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
