"""The bootstrap over images: AP in each resample, and intervals from it."""

import hashlib
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats, batches
from ..protocol import MAX_PER_IMAGE
from .subset_curve import SubsetCurve
from .weighted_ap import Counts, weighted_ap

CELLS_AT_ONCE = 8_000_000  # ships × resamples
DRAWS_IN_CACHE = 16_000


@lru_cache(maxsize=24)
def times_drawn(label_hash: str, images: int, resamples: int) -> Counts:
    """How often each of a subset's images is drawn, as [image, resample].

    SHAKE-128 stands in for a random generator, because NumPy does not promise its streams across versions.
    """
    stream = hashlib.shake_128(f"{label_hash}/{images}".encode()).digest(4 * images * resamples)
    words = np.frombuffer(stream, "<u4").reshape(resamples, images)
    drawn = np.empty((images, resamples), np.uint8)
    for part in batches(np.full(resamples, images), DRAWS_IN_CACHE):
        width = part.stop - part.start
        cell = (words[part].astype(np.int64) * images >> 32) * width + np.arange(width)[:, None]
        drawn[:, part] = np.bincount(cell.ravel(), minlength=cell.size).reshape(images, width)
    return drawn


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


def interval(resampled: Floats) -> tuple[float, float] | None:
    """The 95% percentile interval, over the resamples that have a ship."""
    defined = np.sort(resampled[~np.isnan(resampled)])
    if not len(defined):
        return None
    # As np.percentile, whose overhead would be most of a board's time.
    last = len(defined) - 1
    low, high = np.interp([0.025 * last, 0.975 * last], np.arange(last + 1.0), defined).tolist()
    return low, high


def paired_difference(resampled_a: ArrayLike, resampled_b: ArrayLike) -> tuple[float, float] | None:
    """The 95% interval of A's AP minus B's, from their `resampled_ap` on one subset of the same labels."""
    return interval(np.asarray(resampled_a, dtype=float) - np.asarray(resampled_b, dtype=float))
