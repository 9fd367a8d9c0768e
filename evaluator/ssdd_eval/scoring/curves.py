"""Precision-recall curves, and what is read off one subset's curve with ships of all sizes together."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, group_starts, ranges
from .matching import AT_50, Matches

VOC07_POINTS = 11


def interpolated_precision(is_hit: Bools, counted: Ints, ships: Ints, points: int) -> Floats:
    """The best precision at or past each of so many recall points, as [group, curve, recall point].

    `is_hit` and `counted` (the detections so far) are [group, curve, step]. All the curves of a group have
    the same number of `ships`.
    """
    hits = is_hit.sum(axis=2)
    # The precision at each hit. The curves lie end to end in one array, each closed by a 0 that stands for
    # any recall that it does not reach.
    curve_starts = group_starts(hits.ravel() + 1).reshape(hits.shape)
    hits_so_far = ranges(np.ones(hits.size, np.int64), hits.ravel())
    precision = np.zeros(len(hits_so_far) + hits.size)
    precision[ranges(curve_starts.ravel(), hits.ravel())] = hits_so_far / counted[is_hit]

    # Where in that array each curve first reaches each recall point.
    hit_needed: Ints = np.array([_hits_needed(count, points) for count in ships.tolist()])
    hit_reached: Ints = np.minimum(hit_needed[:, None], hits[:, :, None])
    reached_at = curve_starts[:, :, None] + hit_reached
    best_until_next = np.maximum.reduceat(precision, reached_at.ravel()).reshape(reached_at.shape)
    return np.maximum.accumulate(best_until_next[:, :, ::-1], axis=2)[:, :, ::-1]


@lru_cache(maxsize=1024)
def _hits_needed(ships: int, points: int) -> Ints:
    """The first hit, counted from 0, that reaches each recall point."""
    return np.searchsorted(np.arange(1, ships + 1) / ships, np.linspace(0.0, 1.0, points))


class OperatingPoint(NamedTuple):
    """At IoU 0.5 and one score threshold."""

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

    def counts(self, matched: Ints, threshold: int = AT_50) -> Bools:
        """The subset's detections, but for those that these matches leave to a crowd region."""
        return self.has_detection & ~self.matches.ignored(matched, threshold)

    def hits(self, matched: Ints) -> Ints:
        """The subset's detections that are matched to a ship, best first."""
        return np.sort(matched[self.has_ship & (matched < len(self.matches.detections))])

    def voc07_ap(self) -> float | None:
        if not self.ships:
            return None
        matched = self.matches.matched_by_voc
        counted = self._counted_up_to(self.hits(matched), matched).reshape(1, 1, -1)
        all_hits = np.ones(counted.shape, dtype=bool)
        precision = interpolated_precision(all_hits, counted, np.array([self.ships]), VOC07_POINTS)
        return float(precision.mean())

    def best_threshold(self) -> float | None:
        """The highest score that gives the best F1, or None if there is no hit."""
        hits, score = self.hits(self.matches.matched_at_50), self.matches.detections.score
        if not len(hits):
            return None
        # Each hit's score is tried as the threshold, which lets in every detection that ties with it.
        last_let_in = len(score) - 1 - np.searchsorted(score[::-1], score[hits])
        found = np.searchsorted(hits, last_let_in, side="right")
        counted = self._counted_up_to(last_let_in, self.matches.matched_at_50)
        return float(score[hits[(2 * found / (counted + self.ships)).argmax()]])

    def operating_point(self, threshold: float | None) -> OperatingPoint:
        if not self.ships:
            return OperatingPoint(None, None, None, threshold)
        let_in = self.matches.detections.count_at(threshold)
        found = int(np.count_nonzero(self.has_ship & (self.matches.matched_at_50 < let_in)))
        counted = int(np.count_nonzero(self.counts(self.matches.matched_at_50)[:let_in]))
        f1 = 2 * found / (counted + self.ships)
        return OperatingPoint(found / max(counted, 1), found / self.ships, f1, threshold)

    def _counted_up_to(self, rows: Ints, matched: Ints) -> Ints:
        return np.searchsorted(np.flatnonzero(self.counts(matched)), rows, side="right")
