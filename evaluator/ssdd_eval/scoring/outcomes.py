"""What became of each detection and each ship, at IoU 0.5."""

from typing import Any

import numpy as np

from ..arrays import Ints
from ..protocol import BADLY_PLACED_IOU, HIT_IOU
from .matching import AT_50, Matches

# Each outcome of a detection, and the key under which it is counted. The last is not counted.
OUTCOMES = ("hit", "duplicate", "badly_placed", "false_alarm", "in_crowd")
COUNT_KEYS = ("hits", "duplicates", "badly_placed", "false_alarms")
HIT, DUPLICATE, BADLY_PLACED, FALSE_ALARM, IN_CROWD = range(len(OUTCOMES))


class Outcomes:
    """Detections are matched in order of score, so raising the score threshold changes no outcome."""

    def __init__(self, matches: Matches, images: int) -> None:
        self._detections = detections = matches.detections
        self._images = images
        self._matched = matches.matched_at_50
        self._best_iou = np.zeros(len(detections))
        np.maximum.at(self._best_iou, detections.overlaps.detection, detections.overlaps.iou)
        self._outcome = np.full(len(detections), FALSE_ALARM)
        self._outcome[self._best_iou >= BADLY_PLACED_IOU] = BADLY_PLACED
        self._outcome[self._best_iou >= HIT_IOU] = DUPLICATE
        self._outcome[matches.ignored(AT_50)] = IN_CROWD
        self._outcome[self._matched[self._matched < len(detections)]] = HIT

    def tallies(self, threshold: float | None) -> dict[str, Ints]:
        """The counts in each image, of the detections that score `threshold` or more, or of all of them."""
        detections = self._detections
        counted = detections.count_at(threshold)
        cells = self._outcome[:counted] * self._images + detections.image[:counted]
        table = np.bincount(cells, minlength=len(OUTCOMES) * self._images).reshape(len(OUTCOMES), -1)
        missed = np.bincount(detections.labels.image[self._matched >= counted], minlength=self._images)
        return {**dict(zip(COUNT_KEYS, table[:IN_CROWD], strict=True)), "missed": missed}

    def overlay(self, image: int) -> dict[str, Any]:
        detections = self._detections
        found = np.flatnonzero((detections.labels.image == image) & (self._matched < len(detections)))
        ship_of_detection = dict(zip(self._matched[found].tolist(), found.tolist(), strict=True))
        drawn = [
            {
                "row": row,
                "score": float(detections.score[row]),
                "iou": float(self._best_iou[row]),
                "outcome": OUTCOMES[self._outcome[row]],
                "ship": ship_of_detection.get(row),
            }
            for row in np.flatnonzero(detections.image == image).tolist()
        ]
        return {"shapes": detections.shapes, "detections": drawn}
