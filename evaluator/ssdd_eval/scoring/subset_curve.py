"""Whatever is read off one subset's precision-recall curve, ships of all sizes together."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Ints
from .matching import Matches
from .precision import precision_table

VOC07_RECALL_POINTS = np.linspace(0.0, 1.0, 11)


class OperatingPoint(NamedTuple):
    """At IoU 0.5 and the score threshold with the best F1."""

    precision: float | None
    recall: float | None
    F1: float | None
    F1_threshold: float | None


class SubsetCurve:
    def __init__(self, matches: Matches, images: Bools) -> None:
        self.matches = matches
        self.has_detection = images[matches.detections.image]
        self.has_ship = images[matches.detections.labels.image]
        self.ships = int(self.has_ship.sum())
        self._counted = np.cumsum(self.has_detection, dtype=np.int64)

    def hits(self, takers: Ints) -> Ints:
        """The subset's detections that take a ship, best first."""
        return np.sort(takers[self.has_ship & (takers < len(self.matches.detections))])

    def voc07(self) -> float | None:
        if not self.ships:
            return None
        counted = self._counted[self.hits(self.matches.voc_taker)][None, None]
        return float(
            precision_table(counted > 0, counted, np.array([self.ships]), VOC07_RECALL_POINTS).mean()
        )

    def operating_point(self) -> OperatingPoint:
        if not self.ships:
            return OperatingPoint(None, None, None, None)
        hits, score = self.hits(self.matches.taker[0, 0]), self.matches.detections.score
        if not len(hits):
            return OperatingPoint(0.0, 0.0, 0.0, None)
        # A threshold lets in every detection that ties with the hit.
        last = len(score) - 1 - np.searchsorted(score[::-1], score[hits])
        found, counted = np.searchsorted(hits, last, side="right"), self._counted[last]
        f1 = 2 * found / (counted + self.ships)
        best = f1.argmax()
        values = found[best] / counted[best], found[best] / self.ships, f1[best], score[hits[best]]
        return OperatingPoint(*map(float, values))
