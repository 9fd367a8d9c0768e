"""Which detection takes which ship."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, first_of_each
from ..detections import Detections
from ..geometry import Overlaps
from ..protocol import COCO_SIZE_EDGES, IOU_THRESHOLDS, TASKS

# The suffix of each size range's metrics.
SIZE_RANGES = ("", "S", "M", "L", "S_ssdd", "M_ssdd", "L_ssdd")
LARGEST_AREA = 1e10


@dataclass(frozen=True, eq=False)
class Matches:
    """A taker is a detection's index, or the number of detections if nothing takes the ship."""

    detections: Detections
    taker: Ints  # [size range, IoU threshold, ship]
    voc_taker: Ints  # [ship]
    ship_in_range: Bools  # [size range, ship]
    detection_in_range: Bools  # [size range, detection]


def match(detections: Detections) -> Matches:
    labels, nobody = detections.labels, len(detections)
    ship_in_range = _in_range(labels.area, detections.task)
    pairs = _select(detections.overlaps, detections.overlaps.iou >= IOU_THRESHOLDS[0])
    taker = np.empty((len(SIZE_RANGES), len(IOU_THRESHOLDS), len(labels.area)), np.int64)
    taker[:] = _match_greedily(pairs, ship_in_range[0], nobody)

    # A size range changes only the order of preference, so only where a detection has a choice.
    torn = detections.image[pairs.detection[~first_of_each(pairs.detection)]]
    again = np.isin(labels.image, torn)
    contested = _select(pairs, again[pairs.ship])
    for size in range(1, len(SIZE_RANGES)):
        np.copyto(taker[size], _match_greedily(contested, ship_in_range[size], nobody), where=again)

    voc_taker = _match_like_voc(pairs, len(labels.area), nobody)
    detection_in_range = _in_range(detections.shapes.area, detections.task)
    return Matches(detections, taker, voc_taker, ship_in_range, detection_in_range)


def _in_range(area: Floats, task: str) -> Bools:
    """An area exactly on an edge is in both of COCO's ranges, as in pycocotools, but is medium for SSDD."""
    small, large = COCO_SIZE_EDGES
    limits = [(0.0, LARGEST_AREA), (0, small), (small, large), (large, LARGEST_AREA)]
    small, large = TASKS[task].ssdd_size_edges
    limits += [(0, np.nextafter(small, 0)), (small, large), (np.nextafter(large, np.inf), LARGEST_AREA)]
    return np.stack([(area >= low) & (area <= high) for low, high in limits])


def _select(pairs: Overlaps, which: Bools | Ints) -> Overlaps:
    return Overlaps(pairs.detection[which], pairs.ship[which], pairs.iou[which])


def _match_greedily(pairs: Overlaps, preferred: Bools, nobody: int) -> Ints:
    """COCO's matching at every threshold at once, as [threshold, ship].

    In turn, each detection takes its favourite free ship: a preferred one, then the best overlap, then the
    last listed. Here all propose together and a ship keeps its best proposer, until none is turned down.
    Since ships all rank detections alike, that ends in the same matches.
    """
    pairs = _select(pairs, np.lexsort((-pairs.ship, -pairs.iou, ~preferred[pairs.ship], pairs.detection)))
    threshold, pair = np.nonzero(pairs.iou >= IOU_THRESHOLDS[:, None])
    detection = pairs.detection[pair]
    suitor = threshold * nobody + detection
    slot = threshold * len(preferred) + pairs.ship[pair]
    taker = np.full(len(IOU_THRESHOLDS) * len(preferred), nobody)
    while True:
        proposes = first_of_each(suitor)
        np.minimum.at(taker, slot[proposes], detection[proposes])
        still_possible = detection <= taker[slot]
        if still_possible[proposes].all():
            return taker.reshape(len(IOU_THRESHOLDS), -1)
        detection, suitor, slot = detection[still_possible], suitor[still_possible], slot[still_possible]


def _match_like_voc(pairs: Overlaps, ships: int, nobody: int) -> Ints:
    """A detection tries only the ship it overlaps most, the first listed if several tie."""
    pairs = _select(pairs, np.lexsort((-pairs.iou, pairs.detection)))
    best = _select(pairs, first_of_each(pairs.detection))
    taker = np.full(ships, nobody)
    np.minimum.at(taker, best.ship, best.detection)
    return taker
