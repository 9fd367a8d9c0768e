"""AP and AR for every size range and IoU threshold of any subset, from one set of matches."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, sort_stably
from ..protocol import IOU_THRESHOLDS, RECALL_POINTS
from .curves import interpolated_precision
from .matching import ALL_SIZES, AT_50, AT_75, SIZE_RANGES, Matches

# Each AP's size range, and the IoU thresholds that it is the mean of.
AP_PARTS = {
    **{f"AP{name}": (size, slice(None)) for size, name in enumerate(SIZE_RANGES)},
    "AP50": (ALL_SIZES, slice(AT_50, AT_50 + 1)),
    "AP75": (ALL_SIZES, slice(AT_75, AT_75 + 1)),
}


class CocoScores(NamedTuple):
    metrics: dict[str, float | None]  # None where there is no ship
    precision: Floats  # [IoU threshold, recall point], for ships of all sizes


class CocoCurves:
    """Recall rises only where a ship is found. So a curve needs a step for each ship, not each detection.

    Arrays are [size range, IoU threshold, step], with the steps in the order in which the ships are found.
    """

    def __init__(self, matches: Matches) -> None:
        self._matches = matches
        no_match, ships = len(matches.detections), matches.matched.shape[2]
        detection, self._ship = sort_stably(matches.matched)
        # Whether each detection counts if it has no match, as [size range, one or all thresholds, detection].
        self._counts_unmatched = np.zeros((len(SIZE_RANGES), len(matches.in_crowd), no_match + 1), dtype=bool)
        self._counts_unmatched[:, :, :-1] = matches.detection_in_range[:, None] & ~matches.in_crowd

        # `take` with an index into the flattened array is much faster than indexing by [size, row].
        size = np.arange(len(SIZE_RANGES))[:, None, None]
        row = np.arange(len(SIZE_RANGES) * len(matches.in_crowd)).reshape(len(SIZE_RANGES), -1, 1)
        self._flat_detection = row * (no_match + 1) + detection
        self._is_hit = matches.ship_in_range.take(size * ships + self._ship) & (detection < no_match)
        # A matched detection counts if its ship is in the size range. Any other counts if it is so itself,
        # and lies in no crowd region.
        # This is the difference that the first rule makes at each step: 1, 0 or -1.
        in_range_itself = self._counts_unmatched.take(self._flat_detection)
        self._count_correction = self._is_hit.view(np.int8) - in_range_itself.view(np.int8)

        # For each ship, at how many IoU thresholds the best 1, 10 or 100 of its image find it.
        rank = np.append(matches.detections.rank_in_image, np.iinfo(np.int64).max)[matches.matched[ALL_SIZES]]
        self._found_by_best = {count: (rank < count).sum(axis=0) for count in (1, 10, 100)}

    def scores(self, images: Bools) -> CocoScores:
        detections = self._matches.detections
        has_ship = images[detections.labels.image]
        has_detection = np.append(images[detections.image], False)
        ships = (self._matches.ship_in_range & has_ship).sum(axis=1)  # in each size range

        steps = np.flatnonzero(has_ship.take(self._ship)).reshape(*self._ship.shape[:2], has_ship.sum())
        is_hit = self._is_hit.take(steps)
        in_range_so_far = np.cumsum(self._counts_unmatched & has_detection, axis=2, dtype=np.int32)
        corrections = np.cumsum(self._count_correction.take(steps), axis=2)
        counted = in_range_so_far.take(self._flat_detection.take(steps)) + corrections
        precision = interpolated_precision(is_hit, counted, ships, len(RECALL_POINTS))

        ap = precision.mean(axis=2)
        recall = is_hit.sum(axis=(1, 2)) / len(IOU_THRESHOLDS) / ships.clip(1)
        found = {count: by_ship[has_ship] for count, by_ship in self._found_by_best.items()}
        thresholds, all_ships = len(IOU_THRESHOLDS), max(ships[ALL_SIZES], 1)

        def defined(value: float, size: int = ALL_SIZES) -> float | None:
            return float(value) if ships[size] else None

        def by_size(prefix: str, values: Floats, suffix: str = "") -> dict[str, float | None]:
            sizes = {name: SIZE_RANGES.index(name) for name in (f"S{suffix}", f"M{suffix}", f"L{suffix}")}
            return {prefix + name: defined(values[size], size) for name, size in sizes.items()}

        mean_ap = ap.mean(axis=1)
        metrics = {
            "AP": defined(mean_ap[ALL_SIZES]),
            "AP50": defined(ap[ALL_SIZES, AT_50]),
            "AP75": defined(ap[ALL_SIZES, AT_75]),
            **by_size("AP", mean_ap),
            # The order of each sum is that of stored scores, so that they keep their last bit.
            "AR1": defined((found[1] / thresholds).sum() / all_ships),
            "AR10": defined((found[10] / thresholds).sum() / all_ships),
            "AR100": defined(found[100].sum() / thresholds / all_ships),
            **by_size("AR", recall),
            **by_size("AP", mean_ap, "_ssdd"),
        }
        return CocoScores(metrics, precision[ALL_SIZES].copy())
