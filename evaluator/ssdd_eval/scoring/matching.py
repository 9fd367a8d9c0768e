"""Which detection is matched to which ship."""

from dataclasses import dataclass
from typing import Any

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
    # [IoU threshold, detection]. Without crowd regions it has one row, which stands for all thresholds.
    in_crowd: Bools

    @property
    def matched_at_50(self) -> Ints:
        """[ship], with ships of all sizes together. These detections are the hits."""
        return self.matched[ALL_SIZES, AT_50]

    def ignored(self, matched: Ints, threshold: int = AT_50) -> Bools:
        """The detections that lie in a crowd region and are not among `matched`. They count for nothing."""
        ignored = np.append(self.in_crowd[threshold % len(self.in_crowd)], False)
        ignored[matched] = False
        return ignored[:-1]


def match(detections: Detections, size_edges: SizeEdges) -> Matches:
    labels, no_match = detections.labels, len(detections)
    ship_in_range = _in_size_ranges(labels.area, size_edges)
    candidates = detections.overlaps.take(detections.overlaps.iou >= HIT_IOU)
    in_crowd, loses_to_crowd = _against_crowds(detections, candidates)

    def match_in(size: int, among: Ints) -> Ints:
        """A detection takes a ship outside the size range only if no crowd region fits it better."""
        possible = among[ship_in_range[size, candidates.ship[among]] | ~loses_to_crowd[among]]
        return _match_like_coco(candidates.take(possible), ship_in_range[size], no_match)

    matched = np.empty((len(SIZE_RANGES), len(IOU_THRESHOLDS), len(labels.area)), np.int64)
    matched[:] = match_in(ALL_SIZES, np.arange(len(candidates.ship)))

    # A size range changes only which ship a detection prefers. So it matters only in the images in which
    # a detection has several candidates, and only those are matched again.
    has_choice = candidates.detection[~first_of_each(candidates.detection) | loses_to_crowd]
    ships_to_redo = np.isin(labels.image, detections.image[has_choice])
    candidates_to_redo = np.flatnonzero(ships_to_redo[candidates.ship])
    for size in range(ALL_SIZES + 1, len(SIZE_RANGES)):
        np.copyto(matched[size], match_in(size, candidates_to_redo), where=ships_to_redo)

    matched_by_voc = _match_like_voc(candidates, len(labels.area), no_match)
    detection_in_range = _in_size_ranges(detections.shapes.area, size_edges)
    return Matches(detections, matched, matched_by_voc, ship_in_range, detection_in_range, in_crowd)


def _against_crowds(detections: Detections, candidates: Overlaps) -> tuple[Bools, Bools]:
    """`Matches.in_crowd`, and the candidates whose detection fits a crowd region better than that ship."""
    labels, crowds = detections.labels, detections.labels.crowds
    if crowds is None:
        return np.zeros((1, len(detections)), dtype=bool), np.zeros(len(candidates.ship), dtype=bool)
    shapes: Any = detections.shapes  # of the same class as the regions
    inside = shapes.overlaps(detections.image, crowds.shapes, crowds.image, are_crowds=True)
    # Each detection's best region. Of two labels that fit equally well, COCO takes the one listed last.
    inside = _by_choice(inside, -inside.iou, -inside.ship)
    best = inside.take(first_of_each(inside.detection))
    share, place = np.zeros(len(detections)), np.zeros(len(detections), np.int64)
    share[best.detection], place[best.detection] = best.iou, crowds.place[best.ship]

    ship_place = candidates.ship - np.searchsorted(labels.image, labels.image[candidates.ship])
    is_later = place[candidates.detection] > ship_place
    own_share = share[candidates.detection]
    loses = np.where(own_share == candidates.iou, is_later, own_share > candidates.iou)
    return share >= IOU_THRESHOLDS[:, None], loses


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
    candidates = _by_choice(candidates, ~preferred[candidates.ship], -candidates.iou, -candidates.ship)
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


def _by_choice(pairs: Overlaps, *keys: np.ndarray) -> Overlaps:
    """Each detection's pairs in the order of the keys. Most detections have one, and need no sorting."""
    is_first = first_of_each(pairs.detection)
    rows = np.flatnonzero(~(is_first & np.append(is_first[1:], True)))
    order = np.arange(len(is_first))
    order[rows] = rows[np.lexsort([key[rows] for key in reversed((pairs.detection, *keys))])]
    return pairs.take(order)


def _match_like_voc(candidates: Overlaps, ships: int, no_match: int) -> Ints:
    """A detection tries only the ship that it overlaps most, or the first listed if several tie."""
    candidates = _by_choice(candidates, -candidates.iou)
    best = candidates.take(first_of_each(candidates.detection))
    matched = np.full(ships, no_match)
    np.minimum.at(matched, best.ship, best.detection)
    return matched
