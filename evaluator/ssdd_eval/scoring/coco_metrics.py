"""AP and AR for every size range and IoU threshold of any subset, from one set of matches."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..protocol import IOU_THRESHOLDS, RECALL_POINTS
from .matching import ALL_SIZES, AT_50, AT_75, SIZE_RANGES, Matches
from .precision import PrecisionCurves, SubsetPrecision

# Each AP's size range, and the IoU thresholds that it is the mean of.
AP_PARTS = {
    **{f"AP{name}": (size, slice(None)) for size, name in enumerate(SIZE_RANGES)},
    "AP50": (ALL_SIZES, slice(AT_50, AT_50 + 1)),
    "AP75": (ALL_SIZES, slice(AT_75, AT_75 + 1)),
}


class CocoScores(NamedTuple):
    metrics: dict[str, float | None]  # None where there is no ship
    precision: Floats  # [IoU threshold, recall point], for ships of all sizes


def coco_curves(matches: Matches) -> PrecisionCurves:
    """A detection with no match counts if it is in the size range, and lies in no crowd region."""
    counts_unmatched = matches.detection_in_range[:, None] & ~matches.in_crowd
    return PrecisionCurves(matches.detections, matches.matched, matches.ship_in_range, counts_unmatched)


def coco_scores(
    matches: Matches, curves: PrecisionCurves, subsets: Collection[Bools]
) -> Iterator[CocoScores]:
    detections = matches.detections
    # For each ship, at how many IoU thresholds the best 1, 10 or 100 of its image find it.
    rank = np.append(detections.rank_in_image, np.iinfo(np.int64).max).take(matches.matched[ALL_SIZES])
    found_by_best = np.array([(rank < count).sum(axis=0) for count in (1, 10, 100)])
    for images, subset in zip(subsets, curves.of_subsets(subsets, len(RECALL_POINTS)), strict=True):
        found = found_by_best.compress(images.take(detections.labels.image), axis=1)
        yield CocoScores(_metrics(subset, *found), subset.precision[ALL_SIZES].copy())


def _metrics(subset: SubsetPrecision, by_1: Ints, by_10: Ints, by_100: Ints) -> dict[str, float | None]:
    thresholds, ships, hits = len(IOU_THRESHOLDS), subset.ships.tolist(), subset.hits.sum(axis=1).tolist()
    ap = subset.precision.sum(axis=2) / len(RECALL_POINTS)
    mean_ap = (ap.sum(axis=1) / thresholds).tolist()
    recall = [found / thresholds / max(count, 1) for found, count in zip(hits, ships, strict=True)]
    all_ships = max(ships[ALL_SIZES], 1)

    def defined(value: float, size: int = ALL_SIZES) -> float | None:
        return float(value) if ships[size] else None

    def by_size(prefix: str, values: list[float], suffix: str = "") -> dict[str, float | None]:
        sizes = {name: SIZE_RANGES.index(name) for name in (f"S{suffix}", f"M{suffix}", f"L{suffix}")}
        return {prefix + name: defined(values[size], size) for name, size in sizes.items()}

    return {
        "AP": defined(mean_ap[ALL_SIZES]),
        "AP50": defined(ap[ALL_SIZES, AT_50]),
        "AP75": defined(ap[ALL_SIZES, AT_75]),
        **by_size("AP", mean_ap),
        # The order of each sum is that of stored scores, so that they keep their last bit.
        "AR1": defined((by_1 / thresholds).sum() / all_ships),
        "AR10": defined((by_10 / thresholds).sum() / all_ships),
        "AR100": defined(by_100.sum() / thresholds / all_ships),
        **by_size("AR", recall),
        **by_size("AP", mean_ap, "_ssdd"),
    }
