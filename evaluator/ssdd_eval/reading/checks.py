"""Refuses values that would otherwise get a wrong score, with no error."""

import numpy as np

from ..arrays import Floats, Ints
from ..errors import Refusal
from .limits import MAX_IMAGE_SIZES_AWAY
from .rows import Rows, Where
from .wording import no_detections, not_finite

LARGEST_NUMBER = 1e15  # far past the limit on coordinates, and safe to multiply


def check_rows(rows: Rows) -> None:
    if not len(rows.score):
        raise no_detections()
    check_finite(rows.score, rows.where)


def check_score_is_not_last(score: Floats, last_number: Floats, fields: str) -> None:
    if (score > 1).any() and ((last_number > 0) & (last_number <= 1)).all():
        raise Refusal(f"The score looks like the last number of each line. A line is `{fields}`.")


def check_finite(numbers: Floats, where: Where) -> None:
    """`numbers` has one number for each row, or several."""
    finite = np.isfinite(numbers)
    if not finite.all():
        raise not_finite(where(int(np.argwhere(~finite)[0, 0])))


def check_coordinates(numbers: Floats, where: Where) -> None:
    """Refuses NaN, and numbers so large that arithmetic on them would overflow."""
    if numbers.min(initial=0) > -LARGEST_NUMBER and numbers.max(initial=0) < LARGEST_NUMBER:
        return
    check_finite(numbers, where)
    row = int((np.abs(numbers) >= LARGEST_NUMBER).any(axis=1).argmax())
    raise _too_far(where(row), normalised=False)


def check_nearby(bounds: Floats, image_size: Ints, where: Where, normalised: bool) -> None:
    """`bounds` is four rows: left, top, right and bottom. `image_size` has a row for each shape."""
    size = image_size.T
    far = (bounds[:2] < -MAX_IMAGE_SIZES_AWAY * size) | (bounds[2:] > (MAX_IMAGE_SIZES_AWAY + 1) * size)
    if far.any():
        raise _too_far(where(int(far.any(axis=0).argmax())), normalised)


def _too_far(where: str, normalised: bool) -> Refusal:
    unit = "Coordinates are pixels of the image"
    if normalised:
        unit = "YOLO labels are normalised to 0–1, not pixels"
    return Refusal(
        f"{where} lies over the limit of {MAX_IMAGE_SIZES_AWAY} image sizes from its image. {unit}."
    )
