"""COCO's average precision when each image counts some number of times, for many weightings at once."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, group_starts, ranges, running
from ..protocol import RECALL_POINTS

Counts = NDArray[np.integer[Any]]


def weighted_ap(weights: Counts, image: Ints, hits: list[Ints], ships: Ints) -> Floats:
    """AP for each column of `weights`, or NaN where it leaves no ship.

    `image` has the detections' images, best first. `hits` index it, one array for each IoU threshold.
    `weights` and `ships` have a row for each image.
    """
    # Whatever the weights, precision peaks only at a hit that no hit follows.
    peaks = [np.flatnonzero(np.append(at[1:], -1) - at != 1) for at in hits]
    stops = np.unique(np.concatenate([at[peak] for at, peak in zip(hits, peaks, strict=True)])) + 1
    counted = np.empty((len(stops), weights.shape[1]), weights.dtype)
    for row, (start, stop) in zip(counted, pairwise([0, *stops.tolist()]), strict=True):
        np.add.reduce(weights.take(image[start:stop], axis=0), axis=0, dtype=weights.dtype, out=row)
    np.maximum(running(np.add, counted), 1, out=counted)

    all_ships = np.einsum("i,ir->r", ships, weights)
    points_reached, table_start = _recall_tables(all_ships)
    total = np.zeros(weights.shape[1])
    for at, peak in zip(hits, peaks, strict=True):
        found = running(np.add, weights.take(image[at], axis=0))[peak]
        precision = found / counted[np.searchsorted(stops, at[peak] + 1)]
        running(np.maximum, precision[::-1])
        gained = points_reached.take(found + table_start)
        gained[1:] -= gained[:-1].copy()
        total += np.einsum("pr,pr->r", precision, gained)
    return np.where(all_ships > 0, total / len(hits) / len(RECALL_POINTS), np.nan)


def _recall_tables(ships: Ints) -> tuple[NDArray[np.uint8], Ints]:
    """For each count of ships, the recall points reached with 0, 1, 2 … found, and that table's start."""
    distinct, index = np.unique(ships, return_inverse=True)
    found = ranges(np.zeros_like(distinct), distinct + 1)
    recall = found / np.repeat(distinct.clip(1), distinct + 1)
    reached = np.searchsorted(RECALL_POINTS, recall, side="right") * (found > 0)
    return reached.astype(np.uint8), group_starts(distinct + 1)[index]
