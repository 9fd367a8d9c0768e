"""AP in each resample of a subset.

A resample is not built and scored. Each image gets a weight, the number of times that it was drawn, and the
one set of matches is counted under all the weightings at once.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints, accumulate_rows, group_starts, ranges
from ..protocol import MAX_PER_IMAGE, RECALL_POINTS
from ..statistics.resamples import times_drawn
from .curves import SubsetCurve
from .matching import ALL_SIZES

CELLS_AT_ONCE = 8_000_000  # ships × resamples


def resampled_ap(curve: SubsetCurve, images: Bools, resamples: int) -> Floats:
    """The subset's AP in each resample, or NaN in one that drew no ship."""
    if not curve.ships:
        return np.full(resamples, np.nan)
    detections = curve.matches.detections
    drawn = times_drawn(detections.label_hash, int(images.sum()), resamples)
    # From here on, images and detections are numbered within the subset.
    image_number, detection_number = np.cumsum(images) - 1, np.cumsum(curve.has_detection) - 1
    image = image_number[detections.image[curve.has_detection]]
    ships = np.bincount(image_number[detections.labels.image[curve.has_ship]], minlength=len(drawn))
    hits = [detection_number[curve.hits(matched)] for matched in curve.matches.matched[ALL_SIZES]]

    smallest_type = np.min_scalar_type(len(drawn) * max(MAX_PER_IMAGE, int(ships.max())))  # for any total
    width = max(1, CELLS_AT_ONCE // curve.ships)
    blocks = (drawn[:, start : start + width].astype(smallest_type) for start in range(0, resamples, width))
    return np.concatenate([_weighted_ap(weights, image, hits, ships) for weights in blocks])


def _weighted_ap(weights: NDArray[np.integer[Any]], image: Ints, hits: list[Ints], ships: Ints) -> Floats:
    """AP for each column of `weights`, or NaN where it leaves no ship.

    `image` has the detections' images, best first. `hits` index it, one array for each IoU threshold.
    `weights` and `ships` have a row for each image.
    """
    # Whatever the weights, precision peaks only at a hit whose next detection is no hit.
    peaks = [np.flatnonzero(np.append(rows[1:], -1) != rows + 1) for rows in hits]
    # So the detections need to be counted only up to each peak.
    stops = np.unique(np.concatenate([rows[peak] for rows, peak in zip(hits, peaks, strict=True)])) + 1
    counted = np.empty((len(stops), weights.shape[1]), weights.dtype)
    for total, (start, stop) in zip(counted, pairwise([0, *stops.tolist()]), strict=True):
        np.add.reduce(weights.take(image[start:stop], axis=0), axis=0, dtype=weights.dtype, out=total)
    accumulate_rows(np.add, counted)
    np.maximum(counted, 1, out=counted)

    all_ships = np.einsum("i,ir->r", ships, weights)
    points_reached, table_start = _recall_tables(all_ships)
    precision_sum = np.zeros(weights.shape[1])
    for rows, peak in zip(hits, peaks, strict=True):
        found = accumulate_rows(np.add, weights.take(image[rows], axis=0))[peak]
        precision = found / counted[np.searchsorted(stops, rows[peak] + 1)]
        accumulate_rows(np.maximum, precision[::-1])  # the best at each peak or after it
        # Each peak's precision stands for the recall points that it is the first to reach.
        new_points = points_reached.take(found + table_start)
        new_points[1:] -= new_points[:-1].copy()
        precision_sum += np.einsum("pr,pr->r", precision, new_points)
    return np.where(all_ships > 0, precision_sum / len(hits) / len(RECALL_POINTS), np.nan)


def _recall_tables(ships: Ints) -> tuple[NDArray[np.uint8], Ints]:
    """How many recall points are reached with 0, 1, 2 … ships found: one table for each number of ships.

    The tables lie end to end. The second array says where the table for each item of `ships` starts.
    """
    distinct, index = np.unique(ships, return_inverse=True)
    found = ranges(np.zeros_like(distinct), distinct + 1)
    recall = found / np.repeat(distinct.clip(1), distinct + 1)
    reached = np.where(found > 0, np.searchsorted(RECALL_POINTS, recall, side="right"), 0)
    return reached.astype(np.uint8), group_starts(distinct + 1)[index]
