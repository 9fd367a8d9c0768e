"""Warnings: what is scored as it stands, but may not be what the researcher meant."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..datasets.model import Dataset
from ..detections import Detections
from .wording import a_few

FEWEST_TO_TELL = 20  # scores, or ships that were found
CUT_SCORE = 0.2  # defaults for viewing are 0.25 and more, and those for testing are lower
# Real detectors on SSDD lean to one side by about a pixel too, but on at most 82% of the ships.
SHIFTED_SHARE = 0.9
SMALLEST_SHIFT = 0.5  # pixels
DIRECTIONS = (("to the left", "to the right"), ("up", "down"))

NOTHING_FOUND = "There are no detections, so every ship counts as missed."
OTHER_IMAGES = (
    "Some rows may be scored against the wrong images. This file was accepted when letter case was ignored "
    "and a name could pass for an id, and is still read so. Upload it again to have it checked."
)
IDS_OR_NAMES = (
    "The image ids fit the test images both as ids and as the numbers in their names, and hidden labels "
    "cannot tell which you meant. A number is read as an id. To be sure, give each row a file_name."
)


def coverage_warnings(detections: Detections, dataset: Dataset) -> list[str]:
    warnings = []
    covered = np.bincount(detections.image, minlength=len(dataset.test.names)) > 0
    if not covered.all():
        skipped = [
            name for name, images in dataset.subsets.items() if images.any() and not covered[images].any()
        ]
        which = f", and no image of {' or '.join(skipped)}" if skipped else ""
        warnings.append(
            f"Only {covered.sum():,} of the {len(covered):,} test images have detections{which}. "
            "The ships of the others count as missed."
        )
    if dataset.has_test_labels and not len(detections.candidates.ship):
        warnings.append(
            "No detection finds a ship. If the model works, check how the file was read, and that its images "
            "are the test images."
        )
    return warnings


def ranking_warnings(detections: Detections, every_score: Floats) -> list[str]:
    """`every_score` is that of each row on a test image, also of those that were dropped."""
    warnings = []
    if dropped := len(every_score) - len(detections):
        warnings.append(
            f"Detections past the best {detections.per_image:,} of their image were dropped: {dropped:,}."
        )
    if len(detections) > 1 and detections.score[0] == detections.score[-1]:
        warnings.append("All scores are equal, so detections rank by image and by their order in the file.")
    elif len(every_score) >= FEWEST_TO_TELL and every_score.min() >= CUT_SCORE and every_score.max() <= 1:
        warnings.append(
            f"The lowest score is {every_score.min():.3g}, so the detections seem to be cut at a score "
            "threshold. That ends the precision-recall curve early, and can cost several points of AP. "
            "Predict with a threshold of 0.001."
        )
    if repeats := detections.count_repeats():
        cause = " Was a label folder written to twice?" if repeats > len(detections) / 10 else ""
        warnings.append(f"Rows that repeat another exactly count as false alarms: {repeats:,}.{cause}")
    return warnings


def shift_warnings(detections: Detections) -> list[str]:
    """Compares each ship with its best-scored detection, by their bounding boxes."""
    best = np.full(len(detections.labels.area), len(detections))
    np.minimum.at(best, detections.candidates.ship, detections.candidates.detection)
    ships = np.flatnonzero(best < len(detections))
    if len(ships) < FEWEST_TO_TELL:
        return []
    found = detections.shapes.take(best[ships])
    error = found.bounds - detections.labels.shapes.bounds[:, ships]
    shifts = []
    for axis, directions in enumerate(DIRECTIONS):
        edges = error[axis::2]
        centre = edges.mean(axis=0)
        sign = 1 if (centre > 0).mean() > 0.5 else -1
        # If only one of the two edges is off, it is the size that differs.
        if (sign * centre > 0).mean() >= SHIFTED_SHARE and np.median(sign * edges, 1).min() >= SMALLEST_SHIFT:
            shifts.append(f"{abs(np.median(centre)):.1f} px {directions[sign > 0]}")
    if not shifts:
        return []
    return [
        f"Nearly all detections are shifted the same way from their ships: {' and '.join(shifts)}. That "
        "costs much AP on small ships. Check that the training labels are this dataset's own, that no tool "
        "adds or subtracts a pixel as VOC's do, and how padding is undone."
    ]


def dropped_as_withdrawn(image: Ints, names: Sequence[str]) -> str:
    which = a_few(names[index] for index in np.unique(image).tolist())
    return f"Detections on images withdrawn from the test split ({which}) were dropped: {len(image):,}."
