"""Warnings: what is scored as it stands, but may not be what the researcher meant."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Ints, first_of_each
from ..datasets.model import Dataset
from ..detections import Detections
from ..protocol import IOU_THRESHOLDS, MAX_PER_IMAGE
from .wording import a_few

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
    if dataset.has_test_labels and not (detections.overlaps.iou >= IOU_THRESHOLDS[0]).any():
        warnings.append(
            "No detection finds a ship. If the model works, check how the file was read, and that its images "
            "are the test images."
        )
    return warnings


def ranking_warnings(detections: Detections, rows_on_test_images: int) -> list[str]:
    warnings = []
    if dropped := rows_on_test_images - len(detections):
        warnings.append(f"Detections past the best {MAX_PER_IMAGE} of their image were dropped: {dropped:,}.")
    if len(detections) > 1 and detections.score[0] == detections.score[-1]:
        warnings.append("All scores are equal, so detections rank by image and by their order in the file.")
    if repeats := _repeats(detections):
        cause = " Was a label folder written to twice?" if repeats > len(detections) / 10 else ""
        warnings.append(f"Rows that repeat another exactly count as false alarms: {repeats:,}.{cause}")
    return warnings


def dropped_as_withdrawn(image: Ints, names: Sequence[str]) -> str:
    which = a_few(names[index] for index in np.unique(image).tolist())
    return f"Detections on images withdrawn from the test split ({which}) were dropped: {len(image):,}."


def _repeats(detections: Detections) -> int:
    """How many detections have the image, the score and the shape of an earlier one."""
    # Those of one image and one score are neighbours in the ranking, so only such ties are compared.
    ties_previous = ~(first_of_each(detections.image) | first_of_each(detections.score))
    ties_next = np.roll(ties_previous, -1)
    tied = np.flatnonzero(ties_previous | ties_next)
    tie_number = np.cumsum(~ties_previous[tied]).tolist()
    shapes = map(detections.shapes.identity, tied.tolist())
    return len(tied) - len(set(zip(tie_number, shapes, strict=True)))
