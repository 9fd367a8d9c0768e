"""Which detection is matched to which ship."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints, first_of_each, in_runs
from ..datasets.standards import SizeEdges
from ..detections import Detections
from ..geometry import Overlaps
from ..protocol import COCO_SIZE_EDGES, IOU_THRESHOLDS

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

    def ignored(self, threshold: int) -> Bools:
        """The detections that lie in a crowd region and have no match. They count for nothing."""
        ignored = np.append(self.in_crowd[threshold % len(self.in_crowd)], False)
        ignored[self.matched[ALL_SIZES, threshold]] = False
        return ignored[:-1]


def match(detections: Detections, size_edges: SizeEdges) -> Matches:
    labels, no_match = detections.labels, len(detections)
    ship_in_range = _in_size_ranges(labels.area, size_edges)
    candidates = detections.candidates
    in_crowd, loses_to_crowd = _against_crowds(detections, candidates)

    # Nearly every detection can take only one ship, and then no size range changes what it does.
    one_of_several, _ = in_runs(first_of_each(candidates.detection))
    has_choice = loses_to_crowd.copy()
    has_choice[one_of_several] = True
    choices = candidates.take(has_choice)
    without_choice = _best_for_each_ship(candidates.take(~has_choice), len(labels.area), no_match)
    matched = _match_like_coco(choices, loses_to_crowd[has_choice], ship_in_range, without_choice, no_match)

    # In VOC, a detection tries only the ship that it overlaps most, or the first listed if several tie.
    matched_by_voc, best = without_choice[AT_50].copy(), _first_choices(choices, choices.ship)
    np.minimum.at(matched_by_voc, best.ship, best.detection)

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
    best = _first_choices(inside, -inside.ship)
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


def _best_for_each_ship(pairs: Overlaps, ships: int, no_match: int) -> Ints:
    """The best-scored detection that overlaps it enough, as [IoU threshold, ship]."""
    highest_threshold = np.zeros(len(pairs.iou), np.int8)
    for threshold in IOU_THRESHOLDS[1:]:
        highest_threshold += pairs.iou >= threshold
    best = np.full((len(IOU_THRESHOLDS), ships), no_match)
    np.minimum.at(best.ravel(), highest_threshold * np.int64(ships) + pairs.ship, pairs.detection)
    return np.minimum.accumulate(best[::-1])[::-1]


def _match_like_coco(
    choices: Overlaps, loses_to_crowd: Bools, ship_in_range: Bools, so_far: Ints, no_match: int
) -> Ints:
    """Adds the detections that have a choice to the matches `so_far`, as [size range, IoU threshold, ship].

    COCO goes through the detections from the best score down. Each takes its first choice among the free
    ships: one in the size range, then the best overlap, then the last listed. It takes a ship outside the
    range only if no crowd region fits it better.

    That loop is slow in Python. Here all detections ask for their first choice together, and each ship keeps
    the best that asks. The others ask for their next choice, until none is turned down. Since every ship
    ranks the detections alike, the matches are the same.
    """
    matched = np.tile(so_far, (len(SIZE_RANGES), 1, 1))
    if not len(choices.ship):
        return matched
    for of_size, in_range in zip(matched, ship_in_range[:, choices.ship], strict=True):
        order = np.lexsort((-choices.ship, -choices.iou, ~in_range, choices.detection))
        possible = choices.take(order[(in_range | ~loses_to_crowd)[order]])
        _ask_until_settled(of_size, possible, no_match)
    return matched


def _ask_until_settled(matched: Ints, choices: Overlaps, no_match: int) -> None:
    """Changes `matched`, which is [IoU threshold, ship]. Each detection's choices are in its order."""
    threshold, choice = np.nonzero(choices.iou >= IOU_THRESHOLDS[:, None])
    detection = choices.detection[choice]
    # Each threshold has its own copy of the detections and of the ships. These two number the copies.
    detection_copy = threshold * no_match + detection
    ship_copy = threshold * matched.shape[1] + choices.ship[choice]
    best = matched.reshape(-1, copy=False)
    while True:
        first_choice = first_of_each(detection_copy)
        np.minimum.at(best, ship_copy[first_choice], detection[first_choice])
        is_open = detection <= best[ship_copy]  # no better detection has the ship
        if is_open[first_choice].all():
            return
        detection, detection_copy, ship_copy = detection[is_open], detection_copy[is_open], ship_copy[is_open]


def _first_choices(pairs: Overlaps, tie_breaker: Ints) -> Overlaps:
    """Each detection's pair with the highest IoU."""
    order = np.lexsort((tie_breaker, -pairs.iou, pairs.detection))
    return pairs.take(order[first_of_each(pairs.detection)])
