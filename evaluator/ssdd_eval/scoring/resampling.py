"""AP in each resample of a subset."""

import numpy as np

from ..arrays import Bools, Floats
from ..protocol import MAX_PER_IMAGE
from ..statistics.resamples import times_drawn
from .subset_curve import SubsetCurve
from .weighted_ap import weighted_ap

CELLS_AT_ONCE = 8_000_000  # ships × resamples


def resampled_ap(curve: SubsetCurve, images: Bools, label_hash: str, resamples: int) -> Floats:
    """The subset's AP in each resample, or NaN in one that drew no ship."""
    if not curve.ships:
        return np.full(resamples, np.nan)
    detections = curve.matches.detections
    renumbered = np.cumsum(images) - 1
    drawn = times_drawn(label_hash, int(images.sum()), resamples)
    image = renumbered[detections.image[curve.has_detection]]
    ships = np.bincount(renumbered[detections.labels.image[curve.has_ship]], minlength=len(drawn))
    position = np.cumsum(curve.has_detection) - 1
    hits = [position[curve.hits(takers)] for takers in curve.matches.taker[0]]

    narrowest = np.min_scalar_type(len(drawn) * max(MAX_PER_IMAGE, int(ships.max())))
    width = max(1, CELLS_AT_ONCE // curve.ships)
    blocks = (drawn[:, start : start + width].astype(narrowest) for start in range(0, resamples, width))
    return np.concatenate([weighted_ap(weights, image, hits, ships) for weights in blocks])
