"""VOC 2007's AP: 11 recall points at IoU 0.5, with ships of all sizes together."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..arrays import Bools
from .matching import Matches
from .precision import PrecisionCurves

VOC07_POINTS = 11


def voc07_aps(matches: Matches, subsets: Iterable[Bools]) -> Iterator[float | None]:
    matched = matches.matched_by_voc[None, None]
    every_ship = np.ones((1, matched.size), dtype=bool)
    curves = PrecisionCurves(matches.detections, matched, every_ship, ~matches.in_crowd[None, :1])
    for ships, _, precision in curves.of_subsets(subsets, VOC07_POINTS):
        yield float(precision.mean()) if ships[0] else None
