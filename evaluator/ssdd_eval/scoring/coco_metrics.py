"""AP and AR for every subset, size range and IoU threshold, from one set of matches."""

import numpy as np

from ..arrays import Bools, Floats, running
from ..protocol import IOU_THRESHOLDS
from .matching import SIZE_RANGES, Matches
from .precision import RecallTable, average_precision

AT_75 = IOU_THRESHOLDS.tolist().index(0.75)


def coco_metrics(matches: Matches, subsets: Bools) -> dict[str, Floats]:
    """Each metric as one value a subset, NaN where there is no ship. `subsets` is [subset, image]."""
    detections = matches.detections
    ship_in_subset = subsets[:, detections.labels.image]
    ships = (ship_in_subset[:, None] & matches.ship_in_range).sum(axis=2)  # [subset, size range]

    # Curves run over the ships in the order in which they are taken: [ship, size range, threshold].
    ship = np.ascontiguousarray(np.argsort(matches.taker, axis=2).transpose(2, 0, 1))
    size = np.arange(len(SIZE_RANGES))[:, None]
    taker = matches.taker[size, np.arange(len(IOU_THRESHOLDS)), ship]
    in_range = np.pad(matches.detection_in_range, ((0, 0), (0, 1)))  # "nobody" is in no range
    hit = matches.ship_in_range[size, ship] & (taker < len(detections))
    position = taker + size * in_range.shape[1]

    # A detection that takes a ship counts if that ship is in range. Any other counts if it is itself.
    correction = hit.view(np.int8) - in_range.take(position).view(np.int8)
    shape = (len(ship), len(subsets), *ship.shape[1:])
    found, corrected, seen = (np.empty(shape, np.int32) for _ in range(3))
    for index, images in enumerate(subsets):
        member = ship_in_subset[index].take(ship)
        found[:, index] = hit & member
        corrected[:, index] = correction * member
        in_subset = np.append(images[detections.image], False)
        seen[:, index] = np.cumsum(in_range & in_subset, axis=1, dtype=np.int32).take(position)
    recall = found.sum(axis=0).mean(axis=2) / np.where(ships > 0, ships, np.nan)
    seen += running(np.add, corrected)
    ap = average_precision(running(np.add, found), seen, RecallTable(ships[:, :, None]))

    place = np.append(detections.place, np.iinfo(np.int64).max)[matches.taker[0]]
    all_ships = np.where(ships[:, 0] > 0, ships[:, 0], np.nan)
    by_size = {f"AP{suffix}": ap[:, index].mean(axis=1) for index, suffix in enumerate(SIZE_RANGES)}
    return {
        "AP": by_size["AP"],
        "AP50": ap[:, 0, 0],
        "AP75": ap[:, 0, AT_75],
        **{key: by_size[key] for key in ("APS", "APM", "APL")},
        **{f"AR{top}": ship_in_subset @ (place < top).mean(axis=0) / all_ships for top in (1, 10)},
        **{key: recall[:, index] for index, key in enumerate(("AR100", "ARS", "ARM", "ARL"))},
        **by_size,
    }
