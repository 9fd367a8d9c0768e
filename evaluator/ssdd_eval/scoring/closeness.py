"""Tells predictions that were copied from the public labels from a detector's.

The measure is the mean distance between a detection's edge and its ship's: the area that only one of the
two covers, over the ship's perimeter. Unlike IoU it is in pixels, and so is the same for noise on a small
ship and on a large one, while a detector's error grows with the ship.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..datasets.model import Labels
from ..datasets.standards import HoldLimits
from .alignment import FEWEST_FITTED, Outlines, fit, measure_changes
from .matching import Matches

FEWEST_SHIPS, MOST_SHIPS = 10, 1000

COPIED_PIXELS = 0.05
COPIED_SHARE, FEWEST_COPIED = 0.22, 5
# In whole pixels a detector is sometimes exact by chance, but then it is often one pixel off on one edge too.
NEAR_PIXELS = 0.4
COPIED_TO_NEAR = 3

# Where even the larger ships are under this size, rounding to whole pixels takes away much of any error.
TINY_SIDE = 20
AP_LIMIT_IF_TINY = 0.95

ONCE_ALIGNED = ", once a shift or scale that they share is taken out"


def too_close_to_labels(
    matches: Matches, images: Bools, metrics: Mapping[str, Any], limits: HoldLimits
) -> str | None:
    """The reason to hold the entry, judged on these images and their `metrics`."""
    ships = np.flatnonzero(images[matches.detections.labels.image])
    if len(ships) < FEWEST_SHIPS or not len(matches.detections):
        return None
    if len(ships) > MOST_SHIPS:
        ships = ships[np.linspace(0, len(ships) - 1, MOST_SHIPS).astype(int)]
    judged = JudgedShips(matches, ships, limits)
    if reason := judged.reason_as_submitted() or judged.reason_once_aligned():
        return reason
    if round(metrics["AP"], 2) >= (AP_LIMIT_IF_TINY if judged.are_tiny else limits.ap):
        return f"An AP of {100 * metrics['AP']:.1f} is far above what detectors reach."
    if metrics["F1"] >= limits.f1:
        return f"An F1 of {100 * metrics['F1']:.1f} means far fewer mistakes than detectors make."
    return None


class JudgedShips:
    """Some of the ships, each with its hit. Arrays of distances have one item for each of these ships."""

    def __init__(self, matches: Matches, ships: Ints, limits: HoldLimits) -> None:
        self.detections, self.ships = matches.detections, ships
        labels = self.detections.labels
        self.outlines = _outlines(labels, tuple(ships.tolist()))
        self.labelled = labels.shapes.take(ships)
        self.matched = matches.matched_at_50[ships]
        self.found = np.flatnonzero(self.matched < len(self.detections))
        self.hits = self.detections.shapes.take(self.matched[self.found])

        area = labels.area[ships] if labels.polygons else self.labelled.area  # a box may have its mask's
        self.is_larger = area >= np.median(area)
        side = float(np.sqrt(np.median(area[self.is_larger])))
        self.are_tiny = side < TINY_SIDE
        self.distance_limit = min(limits.distance, limits.distance_by_side * side)
        in_whole_pixels = not (self.hits.bounds % 1).any()
        if self.are_tiny and in_whole_pixels:
            self.distance_limit = 0

    def reason_as_submitted(self) -> str | None:
        pairs = self.detections.overlaps.take(np.isin(self.detections.overlaps.ship, self.ships))
        ship = np.searchsorted(self.ships, pairs.ship)
        area = self.detections.shapes.area[pairs.detection]
        distance = self._distance(area, self.labelled.area[ship], pairs.iou, ship)
        # A copy may hide behind a detection with a higher score, so copies are looked for among them all.
        to_closest, to_hit = np.full((2, len(self.ships)), np.inf)
        np.minimum.at(to_closest, ship, distance)
        is_hit = self.matched[ship] == pairs.detection
        to_hit[ship[is_hit]] = distance[is_hit]
        return self._many_copies(to_closest) or self._typically_too_close(to_hit)

    def reason_once_aligned(self) -> str | None:
        """Moving the labels is slow for masks, so it is done only where the fit says that it may matter."""
        if len(self.found) < FEWEST_FITTED:
            return None
        effects = self.outlines.effects[self.found]
        perimeters = self.outlines.perimeters[self.found]
        changes = measure_changes(self.labelled.take(self.found), self.hits, perimeters)
        amounts, misfit = fit(effects, changes, round(0.8 * len(self.found)))
        if self._typical(self._with_missed(misfit)) < 2 * self.distance_limit:
            distance = self._distance_to_moved(amounts)
            reason = self._many_copies(distance, ONCE_ALIGNED) or self._typically_too_close(
                distance, ONCE_ALIGNED
            )
            if reason:
                return reason

        # Copies among a detector's own rows: close in on the ships that fit best.
        copies = round(COPIED_SHARE * len(self.ships))
        for count in (2 * copies, copies):
            amounts, misfit = fit(effects, changes, count, misfit)
        if (misfit < 2 * COPIED_PIXELS).sum() >= copies:
            return self._many_copies(self._distance_to_moved(amounts), ONCE_ALIGNED)
        return None

    def _many_copies(self, distance: Floats, how: str = "") -> str | None:
        for which, among in (("ships", distance), ("larger ships", distance[self.is_larger])):
            copied = (among < COPIED_PIXELS).mean()
            near = (among < NEAR_PIXELS).mean() - copied
            if copied >= max(COPIED_SHARE, FEWEST_COPIED / len(among), COPIED_TO_NEAR * near):
                return f"{copied:.0%} of the {which} are outlined exactly as in the public labels{how}."
        return None

    def _typically_too_close(self, distance: Floats, how: str = "") -> str | None:
        typical = self._typical(distance)
        if typical >= self.distance_limit:
            return None
        return f"The larger ships' outlines are typically within {typical:.2f} px of the public labels{how}."

    def _typical(self, distance: Floats) -> float:
        return float(np.median(distance[self.is_larger]))

    def _distance_to_moved(self, amounts: Floats) -> Floats:
        moved = self.outlines.moved(amounts, self.labelled).take(self.found)
        pair = np.arange(len(self.found))  # as if each pair had an image to itself
        overlaps = self.hits.overlaps(pair, moved, pair)  # type: ignore[arg-type]  # one task, one type
        iou = np.zeros(len(pair))
        iou[overlaps.detection] = overlaps.iou
        return self._with_missed(self._distance(self.hits.area, moved.area, iou, self.found))

    def _distance(self, area: Floats, ship_area: Floats, iou: Floats, ship: Ints) -> Floats:
        unshared_area = (area + ship_area) * (1 - iou) / (1 + iou)
        return unshared_area / self.outlines.perimeters[ship]

    def _with_missed(self, of_found: Floats) -> Floats:
        """From the distances of the ships that were found to those of all. A missed ship's is infinite."""
        distance = np.full(len(self.ships), np.inf)
        distance[self.found] = of_found
        return distance


@lru_cache(maxsize=6)
def _outlines(labels: Labels, ships: tuple[int, ...]) -> Outlines:
    return Outlines.of(labels, ships)
