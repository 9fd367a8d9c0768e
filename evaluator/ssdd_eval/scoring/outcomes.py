"""What became of each detection and each ship, at IoU 0.5."""

from typing import Any

import numpy as np

from ..arrays import Ints
from ..protocol import BADLY_PLACED_IOU, IOU_THRESHOLDS
from .matching import Matches

OUTCOMES = ("hit", "duplicate", "badly_placed", "false_alarm")
TALLIES = ("hits", "duplicates", "badly_placed", "false_alarms", "found", "missed")


class Outcomes:
    """Detections choose in order of score, so an outcome is the same at every threshold that admits it."""

    def __init__(self, matches: Matches) -> None:
        self.detections = detections = matches.detections
        self.taker = matches.taker[0, 0]
        self.best_iou = np.zeros(len(detections))
        np.maximum.at(self.best_iou, detections.overlaps.detection, detections.overlaps.iou)
        self.outcome = 3 - (self.best_iou >= BADLY_PLACED_IOU) - (self.best_iou >= IOU_THRESHOLDS[0])
        self.outcome[self.taker[self.taker < len(detections)]] = 0

    def tally(self, threshold: float | None, images: int) -> Ints:
        """[image, TALLIES], over the detections that score `threshold` or more, or over all of them."""
        score = self.detections.score
        admitted = len(score) if threshold is None else int((score >= threshold).sum())
        cells = [
            self.detections.image[:admitted] * len(TALLIES) + self.outcome[:admitted],
            self.detections.labels.image * len(TALLIES) + len(OUTCOMES) + (self.taker >= admitted),
        ]
        return np.bincount(np.concatenate(cells), minlength=images * len(TALLIES)).reshape(images, -1)

    def overlay(self, image: int) -> dict[str, Any]:
        detections = self.detections
        ships = np.flatnonzero((detections.labels.image == image) & (self.taker < len(detections)))
        ship_of = dict(zip(self.taker[ships].tolist(), ships.tolist(), strict=True))
        drawn = [
            {
                "row": row,
                "score": float(detections.score[row]),
                "iou": float(self.best_iou[row]),
                "outcome": OUTCOMES[self.outcome[row]],
                "ship": ship_of.get(row),
            }
            for row in np.flatnonzero(detections.image == image).tolist()
        ]
        return {"shapes": detections.shapes, "detections": drawn}
