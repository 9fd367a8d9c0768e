"""Which images a subset's AP is lost on."""

import numpy as np

from ..arrays import Floats
from .curves import SubsetCurve
from .matching import ALL_SIZES


def ap_lost_by_image(curve: SubsetCurve, ap: float, images: int) -> Floats:
    """For each test image, its part of 1 - AP.

    Each ship is worth one point at each IoU threshold. A missed ship loses its point. A found one loses what
    its interpolated precision lacks, and the false detections in that precision share the blame equally.
    COCO reads the curve at 101 points and not at each ship, so the parts are scaled a little to fit its AP.
    """
    detections = curve.matches.detections
    image, ship_image = detections.image, detections.labels.image
    lost_by_ship, lost_by_detection = np.zeros(len(ship_image)), np.zeros(len(image))
    for threshold, matched in enumerate(curve.matches.matched[ALL_SIZES]):
        lost_by_ship += curve.has_ship & (matched == len(detections))
        counted = np.flatnonzero(curve.counts(threshold))
        hits = np.searchsorted(counted, curve.hits(matched))
        precision = np.arange(1, len(hits) + 1) / (hits + 1)
        peaks = np.flatnonzero(precision == np.maximum.accumulate(precision[::-1])[::-1])
        # A peak gives its precision to the hits since the peak before, and counts all that ranks above it.
        blame = np.zeros(len(counted))
        blame[hits[peaks]] = np.diff(peaks, prepend=-1) / (hits[peaks] + 1)
        blame = np.cumsum(blame[::-1])[::-1]
        blame[hits] = 0
        lost_by_detection[counted] += blame
    lost = np.zeros(images)
    lost += np.bincount(ship_image, lost_by_ship, images) + np.bincount(image, lost_by_detection, images)
    return lost * (1 - ap) / lost.sum() if lost.any() else lost
