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
from .alignment import FEWEST_FITTED, Outlines, fit, measure_changes
from .matching import Matches

FEWEST_SHIPS, MOST_SHIPS = 10, 1000

COPIED_PIXELS = 0.05
COPIED_SHARE, FEWEST_COPIED = 0.22, 5
# In whole pixels a detector is sometimes exact by chance, but then it is often one pixel off on one edge too.
NEAR_PIXELS = 0.4
COPIED_TO_NEAR = 3

# Above what noise of half a pixel leaves, and about half of what the best detectors leave on SSDD.
NOISY_PIXELS = {"bbox": 0.455, "rbox": 0.47, "segm": 0.35}
NOISY_SHARE_OF_SIDE = 0.013  # the limit on smaller ships, which a detector outlines more closely

# Where even the larger ships are under this size, rounding to whole pixels takes away much of any error.
TINY_SIDE = 20
UNREACHED_AP, UNREACHED_AP_IF_TINY = 0.90, 0.95

ALIGNED = ", once a shift or scale that they share is taken out"


def too_close_to_labels(matches: Matches, unseen_images: Bools, metrics: Mapping[str, Any]) -> str | None:
    """The reason to hold the entry, judged on the images that no model can have been trained on."""
    ships = np.flatnonzero(unseen_images[matches.detections.labels.image])
    if len(ships) < FEWEST_SHIPS or not len(matches.detections):
        return None
    if len(ships) > MOST_SHIPS:
        ships = ships[np.linspace(0, len(ships) - 1, MOST_SHIPS).astype(int)]
    judged = JudgedShips(matches, ships)
    if reason := judged.as_submitted() or judged.aligned():
        return reason
    if round(metrics["AP"], 2) >= (UNREACHED_AP_IF_TINY if judged.tiny else UNREACHED_AP):
        return f"An AP of {100 * metrics['AP']:.1f} is far above what detectors reach."
    return None


class JudgedShips:
    """Some of the ships, each with the detection that takes it at IoU 0.5. Methods give a reason to hold."""

    def __init__(self, matches: Matches, ships: Ints) -> None:
        self.detections, self.ships = matches.detections, ships
        labels = self.detections.labels
        self.outlines = _outlines(labels, tuple(ships.tolist()))
        self.labelled = labels.shapes.take(ships)
        self.taker = matches.taker[0, 0, ships]
        self.found = np.flatnonzero(self.taker < len(self.detections))
        self.detected = self.detections.shapes.take(self.taker[self.found])

        area = labels.area[ships]
        self.larger = area >= np.median(area)
        side = np.sqrt(np.median(area[self.larger]))
        self.tiny = side < TINY_SIDE
        self.noisy_pixels = min(NOISY_PIXELS[self.detections.task], NOISY_SHARE_OF_SIDE * side)
        if self.tiny and not (self.detected.bounds % 1).any():
            self.noisy_pixels = 0

    def as_submitted(self) -> str | None:
        pairs = self.detections.overlaps
        judged = np.isin(pairs.ship, self.ships)
        detection, iou = pairs.detection[judged], pairs.iou[judged]
        ship = np.searchsorted(self.ships, pairs.ship[judged])
        distance = self._distance(self.detections.shapes.area[detection], self.labelled.area[ship], iou, ship)
        closest, of_taker = np.full((2, len(self.ships)), np.inf)
        np.minimum.at(closest, ship, distance)
        taken = self.taker[ship] == detection
        of_taker[ship[taken]] = distance[taken]
        return self._copied(closest, "") or self._noisy(of_taker, "")

    def aligned(self) -> str | None:
        """Moving the labels is slow for masks, so it is done only where the fit says that it may matter."""
        if len(self.found) < FEWEST_FITTED:
            return None
        effects = self.outlines.effects[self.found]
        changes = measure_changes(
            self.labelled.take(self.found), self.detected, self.outlines.perimeters[self.found]
        )
        amounts, misfit = fit(effects, changes, round(0.8 * len(self.found)))
        if self._typical(self._of_all(misfit)) < 2 * self.noisy_pixels:
            distance = self._distance_to_moved(amounts)
            if reason := self._copied(distance, ALIGNED) or self._noisy(distance, ALIGNED):
                return reason

        # Copies among a detector's own rows: close in on the ships that fit best.
        copies = round(COPIED_SHARE * len(self.ships))
        for count in (2 * copies, copies):
            amounts, misfit = fit(effects, changes, count, misfit)
        if (misfit < 2 * COPIED_PIXELS).sum() >= copies:
            return self._copied(self._distance_to_moved(amounts), ALIGNED)
        return None

    def _copied(self, distance: Floats, how: str) -> str | None:
        for which, among in (("ships", distance), ("larger ships", distance[self.larger])):
            copied = (among < COPIED_PIXELS).mean()
            near = (among < NEAR_PIXELS).mean() - copied
            if copied >= max(COPIED_SHARE, FEWEST_COPIED / len(among), COPIED_TO_NEAR * near):
                return f"{copied:.0%} of the {which} are outlined exactly as in the public labels{how}."
        return None

    def _noisy(self, distance: Floats, how: str) -> str | None:
        if (typical := self._typical(distance)) >= self.noisy_pixels:
            return None
        return f"The larger ships' outlines are typically within {typical:.2f} px of the public labels{how}."

    def _typical(self, distance: Floats) -> float:
        return float(np.median(distance[self.larger]))

    def _distance_to_moved(self, amounts: Floats) -> Floats:
        moved = self.outlines.moved(amounts, self.labelled).take(self.found)
        pair = np.arange(len(self.found))  # as if each pair had an image to itself
        overlaps = self.detected.overlaps(pair, moved, pair)  # type: ignore[arg-type]  # one task, one type
        iou = np.bincount(overlaps.detection, overlaps.iou, len(pair)).astype(float)
        return self._of_all(self._distance(self.detected.area, moved.area, iou, self.found))

    def _distance(self, area: Floats, ship_area: Floats, iou: Floats, ship: Ints) -> Floats:
        return (area + ship_area) * (1 - iou) / (1 + iou) / self.outlines.perimeters[ship]

    def _of_all(self, of_found: Floats) -> Floats:
        """A missed ship is infinitely far from its detection."""
        values = np.full(len(self.ships), np.inf)
        values[self.found] = of_found
        return values


@lru_cache(maxsize=6)
def _outlines(labels: Labels, ships: tuple[int, ...]) -> Outlines:
    return Outlines.of(labels, ships)
