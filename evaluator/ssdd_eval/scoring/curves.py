"""One subset's precision-recall curve at IoU 0.5, with ships of all sizes together, and its best point."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Ints
from .matching import AT_50, Matches


class OperatingPoint(NamedTuple):
    """At IoU 0.5 and one score threshold."""

    precision: float | None
    recall: float | None
    F1: float | None
    F1_threshold: float | None


class SubsetCurve:
    def __init__(self, matches: Matches, images: Bools) -> None:
        self.matches = matches
        self.images = images
        self.has_ship = images[matches.detections.labels.image]
        self.ships = int(self.has_ship.sum())

    def counts(self, threshold: int, best: int | None = None) -> Bools:
        """Which of the `best` detections are the subset's, and not left to a crowd region at that IoU."""
        return (
            self.images.take(self.matches.detections.image[:best]) & ~self.matches.ignored(threshold)[:best]
        )

    def hits(self, matched: Ints) -> Ints:
        """The subset's detections that are matched to a ship, best first."""
        return np.sort(matched[self.has_ship & (matched < len(self.matches.detections))])

    def best_threshold(self) -> float | None:
        """The highest score that gives the best F1, or None if there is no hit."""
        hits, score = self.hits(self.matches.matched_at_50), self.matches.detections.score
        if not len(hits):
            return None
        # Each hit's score is tried as the threshold, which lets in every detection that ties with it.
        last_let_in = len(score) - 1 - np.searchsorted(score[::-1], score[hits])
        found = np.searchsorted(hits, last_let_in, side="right")
        counted = np.cumsum(self.counts(AT_50, last_let_in[-1] + 1))[last_let_in]
        return float(score[hits[(2 * found / (counted + self.ships)).argmax()]])

    def operating_point(self, threshold: float | None) -> OperatingPoint:
        if not self.ships:
            return OperatingPoint(None, None, None, threshold)
        let_in = self.matches.detections.count_at(threshold)
        found = int(np.count_nonzero(self.has_ship & (self.matches.matched_at_50 < let_in)))
        counted = int(np.count_nonzero(self.counts(AT_50, let_in)))
        f1 = 2 * found / (counted + self.ships)
        return OperatingPoint(found / max(counted, 1), found / self.ships, f1, threshold)
