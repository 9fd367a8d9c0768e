"""Which detection is matched to which ship."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, first_of_each
from ..datasets.standards import SizeEdges
from ..detections import Detections
from ..geometry import Overlaps
from ..protocol import COCO_SIZE_EDGES, HIT_IOU, IOU_THRESHOLDS

# Each is named by the suffix of its metrics: all sizes, COCO's three, and the dataset's three.
SIZE_RANGES = ("", "S", "M", "L", "S_ssdd", "M_ssdd", "L_ssdd")
ALL_SIZES = 0
AT_50, AT_75 = (IOU_THRESHOLDS.tolist().index(iou) for iou in (0.5, 0.75))
LARGEST_AREA = 1e10  # as in pycocotools


@dataclass(frozen=True, eq=False)
class Matches:
    """The row of each ship's matched detection.

    A ship that has none gets the number of detections, as if its match came after them all.
    """

    detections: Detections
    matched: Ints  # [size range, IoU threshold, ship]
    matched_by_voc: Ints  # [ship]
    ship_in_range: Bools  # [size range, ship]
    detection_in_range: Bools  # [size range, detection]

    @property
    def matched_at_50(self) -> Ints:
        """[ship], with ships of all sizes together. These detections are the hits."""
        return self.matched[ALL_SIZES, AT_50]


def match(detections: Detections, size_edges: SizeEdges) -> Matches:
    labels, no_match = detections.labels, len(detections)
    ship_in_range = _in_size_ranges(labels.area, size_edges)
    candidates = detections.overlaps.take(detections.overlaps.iou >= HIT_IOU)
    matched = np.empty((len(SIZE_RANGES), len(IOU_THRESHOLDS), len(labels.area)), np.int64)
    matched[:] = _match_like_coco(candidates, ship_in_range[ALL_SIZES], no_match)

    # A size range changes only which ship a detection prefers. So it matters only in the images in which
    # a detection has several candidates, and only those are matched again.
    has_choice = candidates.detection[~first_of_each(candidates.detection)]
    ships_to_redo = np.isin(labels.image, detections.image[has_choice])
    candidates_to_redo = candidates.take(ships_to_redo[candidates.ship])
    for size in range(ALL_SIZES + 1, len(SIZE_RANGES)):
        redone = _match_like_coco(candidates_to_redo, ship_in_range[size], no_match)
        np.copyto(matched[size], redone, where=ships_to_redo)

    matched_by_voc = _match_like_voc(candidates, len(labels.area), no_match)
    detection_in_range = _in_size_ranges(detections.shapes.area, size_edges)
    return Matches(detections, matched, matched_by_voc, ship_in_range, detection_in_range)


def _in_size_ranges(area: Floats, size_edges: SizeEdges) -> Bools:
    """An area on an edge is in both of COCO's ranges, as in pycocotools, but is medium in the dataset's."""
    coco_small, coco_large = COCO_SIZE_EDGES
    small, large = size_edges
    possible = area <= LARGEST_AREA
    return np.stack(
        [
            possible,
            area <= coco_small,
            (area >= coco_small) & (area <= coco_large),
            (area >= coco_large) & possible,
            area < small,
            (area >= small) & (area <= large),
            (area > large) & possible,
        ]
    )


def _match_like_coco(candidates: Overlaps, preferred: Bools, no_match: int) -> Ints:
    """COCO's matching at every IoU threshold at once, as [threshold, ship].

    COCO goes through the detections from the best score down. Each takes its first choice among the free
    ships: a `preferred` one, then the best overlap, then the last listed.

    That loop is slow in Python. Here all detections ask for their first choice together, and each ship keeps
    the best that asks. The others ask for their next choice, until none is turned down. Since every ship
    ranks the detections alike, the matches are the same.
    """
    ships = len(preferred)
    by_choice = np.lexsort(
        (-candidates.ship, -candidates.iou, ~preferred[candidates.ship], candidates.detection)
    )
    candidates = candidates.take(by_choice)
    threshold, candidate = np.nonzero(candidates.iou >= IOU_THRESHOLDS[:, None])
    detection = candidates.detection[candidate]
    # Each threshold has its own copy of the detections and of the ships. These two number the copies.
    detection_copy = threshold * no_match + detection
    ship_copy = threshold * ships + candidates.ship[candidate]

    matched = np.full(len(IOU_THRESHOLDS) * ships, no_match)
    while True:
        first_choice = first_of_each(detection_copy)
        np.minimum.at(matched, ship_copy[first_choice], detection[first_choice])
        possible = detection <= matched[ship_copy]  # no better detection has the ship
        if possible[first_choice].all():
            return matched.reshape(len(IOU_THRESHOLDS), ships)
        detection, detection_copy, ship_copy = (
            detection[possible],
            detection_copy[possible],
            ship_copy[possible],
        )


def _match_like_voc(candidates: Overlaps, ships: int, no_match: int) -> Ints:
    """A detection tries only the ship that it overlaps most, or the first listed if several tie."""
    candidates = candidates.take(np.lexsort((-candidates.iou, candidates.detection)))
    best = candidates.take(first_of_each(candidates.detection))
    matched = np.full(ships, no_match)
    np.minimum.at(matched, best.ship, best.detection)
    return matched
