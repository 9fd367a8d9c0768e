"""Warnings: what is scored as it stands, but may not be what the researcher meant."""

import numpy as np

from ..arrays import first_of_each
from ..datasets.model import Dataset
from ..detections import Detections
from ..protocol import MAX_PER_IMAGE


def cautions(detections: Detections, rows_in_file: int, dataset: Dataset) -> list[str]:
    found = []
    covered = np.bincount(detections.image, minlength=len(dataset.test.names)) > 0
    if not covered.all():
        skipped = [
            name for name, images in dataset.subsets.items() if images.any() and not covered[images].any()
        ]
        which = f", and no image of {' or '.join(skipped)}" if skipped else ""
        found.append(
            f"Only {covered.sum():,} of the {len(covered):,} test images have detections{which}. "
            "The ships of the others count as missed."
        )
    if dropped := rows_in_file - len(detections):
        found.append(f"Detections past the best {MAX_PER_IMAGE} of their image were dropped: {dropped:,}.")
    if len(detections) > 1 and detections.score[0] == detections.score[-1]:
        found.append("All scores are equal, so detections rank by image and by their order in the file.")
    if repeats := _repeats(detections):
        cause = " Was a label folder written to twice?" if repeats > len(detections) / 10 else ""
        found.append(f"Rows that repeat another exactly count as false alarms: {repeats:,}.{cause}")
    return found


def _repeats(detections: Detections) -> int:
    # Rows of one image and one score are neighbours in the ranking.
    follows_tie = ~(first_of_each(detections.image) | first_of_each(detections.score))
    tied = np.flatnonzero(follows_tie | np.roll(follows_tie, -1))
    groups = np.cumsum(~follows_tie[tied]).tolist()
    return len(tied) - len(set(zip(groups, map(detections.shapes.identity, tied.tolist()), strict=True)))
