"""The bootstrap over images: AP in each resample, and intervals from it."""

import hashlib
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Bools, Floats, Ints, batches, running
from ..protocol import MAX_PER_IMAGE
from .precision import Counts, RecallTable, average_precision
from .subset_curve import SubsetCurve

CELLS_AT_ONCE = 2_000_000  # ships × resamples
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

    narrowest = np.min_scalar_type(len(drawn) * max(MAX_PER_IMAGE, ships.max()))
    width = max(1, CELLS_AT_ONCE // curve.ships)
    blocks = (drawn[:, start : start + width].astype(narrowest) for start in range(0, resamples, width))
    return np.concatenate([_weighted_ap(weights, image, hits, ships) for weights in blocks])


def _weighted_ap(weights: Counts, image: Ints, hits: list[Ints], ships: Ints) -> Floats:
    """AP for each column of image weights. `hits` index `image`, one array for each IoU threshold."""
    # Whatever the weights, precision peaks only at a hit that no hit follows.
    peaks = [np.flatnonzero(np.diff(at, append=-1) != 1) for at in hits]
    stops = np.unique(np.concatenate([at[peak] for at, peak in zip(hits, peaks, strict=True)])) + 1
    counted = np.empty((len(stops), weights.shape[1]), weights.dtype)
    for row, (start, stop) in zip(counted, pairwise([0, *stops.tolist()]), strict=True):
        np.add.reduce(weights.take(image[start:stop], axis=0), axis=0, dtype=weights.dtype, out=row)
    running(np.add, counted)

    table = RecallTable(np.einsum("i,ir->r", ships, weights))
    total = np.zeros(weights.shape[1])
    for at, peak in zip(hits, peaks, strict=True):
        found = running(np.add, weights.take(image[at], axis=0))[peak]
        total += average_precision(found, counted[np.searchsorted(stops, at[peak] + 1)], table)
    return total / len(hits)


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
