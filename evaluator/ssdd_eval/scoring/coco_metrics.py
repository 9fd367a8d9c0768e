"""AP and AR for every size range and IoU threshold of any subset, from one set of matches."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..protocol import IOU_THRESHOLDS, RECALL_POINTS
from .matching import SIZE_RANGES, Matches
from .precision import precision_table

AT_75 = IOU_THRESHOLDS.tolist().index(0.75)


class CocoScores(NamedTuple):
    metrics: dict[str, float | None]  # None where there is no ship
    precision: Floats  # [IoU threshold, recall point], for ships of all sizes


class CocoCurves:
    """A step for each ship, in the order they are taken. Arrays are [size range, threshold, step]."""

    def __init__(self, matches: Matches) -> None:
        self._matches = matches
        nobody, ships = len(matches.detections), matches.taker.shape[2]
        taker, self._ship = np.divmod(
            np.sort(matches.taker * ships + np.arange(ships), axis=2), max(ships, 1)
        )
        size = np.arange(len(SIZE_RANGES))[:, None, None]
        self._in_range = np.pad(matches.detection_in_range, ((0, 0), (0, 1)))  # "nobody" is in no range
        self._position = taker + size * (nobody + 1)
        self._hit = matches.ship_in_range.take(self._ship + size * ships) & (taker < nobody)
        # A detection that takes a ship counts if that ship is in range. Any other counts if it is itself.
        self._correction = self._hit.view(np.int8) - self._in_range.take(self._position).view(np.int8)
        place = np.append(matches.detections.rank_in_image, np.iinfo(np.int64).max)[matches.taker[0]]
        self._found_within = {top: (place < top).mean(axis=0) for top in (1, 10)}

    def scores(self, images: Bools) -> CocoScores:
        detections = self._matches.detections
        has_ship = images[detections.labels.image]
        ships = (self._matches.ship_in_range & has_ship).sum(axis=1)
        steps = np.flatnonzero(has_ship.take(self._ship)).reshape(*self._ship.shape[:2], has_ship.sum())
        hit = self._hit.take(steps)
        in_range = np.cumsum(
            self._in_range & np.append(images[detections.image], False), axis=1, dtype=np.int32
        )
        counted = in_range.take(self._position.take(steps)) + np.cumsum(self._correction.take(steps), axis=2)
        precision = precision_table(hit, counted, ships, RECALL_POINTS)

        ap, recall = precision.mean(axis=2), hit.sum(axis=(1, 2)) / len(IOU_THRESHOLDS) / ships.clip(1)
        by_size = {f"AP{suffix}": (size, ap[size].mean()) for size, suffix in enumerate(SIZE_RANGES)}
        values = {
            "AP": by_size["AP"],
            "AP50": (0, ap[0, 0]),
            "AP75": (0, ap[0, AT_75]),
            **{key: by_size[key] for key in ("APS", "APM", "APL")},
            **{
                f"AR{top}": (0, share[has_ship].sum() / max(ships[0], 1))
                for top, share in self._found_within.items()
            },
            **{key: (size, recall[size]) for size, key in enumerate(("AR100", "ARS", "ARM", "ARL"))},
            **by_size,
        }
        metrics = {key: float(value) if ships[size] else None for key, (size, value) in values.items()}
        return CocoScores(metrics, precision[0].copy())
