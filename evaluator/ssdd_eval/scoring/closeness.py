"""Tells predictions that were copied from the public labels from a detector's.

The measure is the mean distance between a detection's edge and its ship's: the area that only one of the
two covers, over the ship's perimeter. Unlike IoU it is in pixels, and so is the same for noise on a small
ship and on a large one, while a detector's error grows with the ship.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays import Bools, Floats
from ..datasets.model import Labels
from .matching import Matches

COPIED_PIXELS = 0.05
COPIED_SHARE = 0.22
# Between what noise of half a pixel and of one pixel leave. Along an edge, its two ends' noise averages out.
NOISY_PIXELS = {"bbox": 0.455, "rbox": 0.375, "segm": 0.35}
FEWEST_SHIPS = 10


def too_close_to_labels(matches: Matches, unseen_images: Bools, metrics: Mapping[str, Any]) -> str | None:
    """The reason to hold the entry, judged on the images that no model can have been trained on."""
    detections, labels = matches.detections, matches.detections.labels
    judged = unseen_images[labels.image]
    if judged.sum() < FEWEST_SHIPS:
        return None
    detection, ship, iou = detections.overlaps
    both = detections.shapes.area[detection] + labels.shapes.area[ship]
    distance = both * (1 - iou) / (1 + iou) / _perimeters(labels)[ship]

    copied = np.isin(np.flatnonzero(judged), ship[distance < COPIED_PIXELS]).mean()
    if copied >= COPIED_SHARE:
        return f"{copied:.0%} of the ships are outlined exactly as in the public labels."

    taken = matches.taker[0, 0, ship] == detection
    error = np.full(len(judged), np.inf)
    error[ship[taken]] = distance[taken]
    larger = judged & (labels.area >= np.median(labels.area[judged]))
    typical = np.median(error[larger])
    if typical < NOISY_PIXELS[detections.task]:
        return f"The outlines of the larger ships are typically within {typical:.2f} px of the public labels."
    return None


@lru_cache(maxsize=6)
def _perimeters(labels: Labels) -> Floats:
    outlines = labels.polygons or [labels.shapes.outline(ship) for ship in range(len(labels.area))]
    lengths = np.zeros(len(outlines))
    for ship, rings in enumerate(outlines):
        for ring in rings:
            points = np.reshape(ring, (-1, 2))
            lengths[ship] += np.hypot(*(points - np.roll(points, 1, axis=0)).T).sum()
    return lengths.clip(1)
