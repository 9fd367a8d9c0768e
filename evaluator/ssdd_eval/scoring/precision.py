"""COCO's 101-point average precision, for many curves at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints, group_starts, ranges, running
from ..protocol import RECALL_POINTS

Counts = NDArray[np.integer[Any]]


class RecallTable:
    """How many of the recall points a curve has reached with so many ships found, for each curve's ships."""

    def __init__(self, ships: Ints) -> None:
        distinct, index = np.unique(ships, return_inverse=True)
        found = ranges(np.zeros_like(distinct), distinct + 1)
        recall = found / np.repeat(distinct.clip(1), distinct + 1)
        reached = np.searchsorted(RECALL_POINTS, recall, side="right") * (found > 0)
        self.ships = ships
        self._table = reached.astype(np.uint8)
        self._start = group_starts(distinct + 1)[index.reshape(ships.shape)]

    def reached(self, found: Counts) -> NDArray[np.uint8]:
        return self._table.take(found + self._start)


def average_precision(found: Counts, counted: Counts, table: RecallTable) -> Floats:
    """The AP of each curve, or NaN if it has no ship.

    The first axis runs along the curves: ships found and detections counted so far. Only the points where
    precision peaks need to be there.
    """
    precision = found / np.maximum(counted, 1)
    running(np.maximum, precision[::-1])
    gained = table.reached(found)
    gained[1:] -= gained[:-1].copy()
    area = np.einsum("i...,i...->...", precision, gained) / len(RECALL_POINTS)
    return np.where(table.ships > 0, area, np.nan)


def best_precision_at(recall_points: Floats, counted: Counts, ships: int) -> Floats:
    """The best precision at or past each recall, given the detections counted at each hit."""
    found = np.arange(1, len(counted) + 1)
    envelope = np.maximum.accumulate((found / counted)[::-1])[::-1]
    return np.append(envelope, 0)[np.searchsorted(found / ships, recall_points)]
