"""Refuses values that would be scored wrongly without a word."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Ints
from ..errors import Refusal
from ..options import option
from .conventions import BOX_FORMATS, MEANINGS, sides
from .limits import MAX_IMAGE_SIZES_AWAY
from .rows import Rows
from .wording import a_few, no_detections, not_finite

Place = Callable[[int], str]
LARGEST_NUMBER = 1e15  # far past the limit on coordinates, and safe to multiply


def check_rows(rows: Rows) -> None:
    if not len(rows.score):
        raise no_detections()
    if len(rows.categories) > 1:
        raise Refusal(
            f"The file has several categories ({a_few(sorted(rows.categories, key=str))}), but ships are the "
            "only one. Keep only the rows of your ship class."
        )
    if not np.isfinite(rows.score).all():
        raise not_finite(rows.place(int(np.isfinite(rows.score).argmin())))


def check_numbers(numbers: Floats, place: Place) -> None:
    if not -LARGEST_NUMBER < numbers.min(initial=0) <= numbers.max(initial=0) < LARGEST_NUMBER:
        row = int((np.abs(numbers) < LARGEST_NUMBER).all(axis=1).argmin())
        raise far_away(place(row), False) if np.isfinite(numbers[row]).all() else not_finite(place(row))


def check_sides(numbers: Floats, convention: str, usual: str | None, place: Place) -> None:
    negative = sides(numbers, convention) < 0
    if negative.any():
        rows = np.flatnonzero(negative.any(axis=1))
        advice = "Clip sizes to 0 before saving."
        if convention != usual and usual in BOX_FORMATS and (sides(numbers, usual) >= 0).all():
            advice = f"Check {option('box_format', convention)}: without it, this layout is read as {usual}."
        elif convention in BOX_FORMATS:
            advice += f" If the numbers mean something else, say so with {option('box_format')}."
        raise Refusal(
            f"{place(int(rows[0]))} has a negative width or height, read as {MEANINGS[convention]} "
            f"({len(rows):,} of {len(numbers):,} rows do). {advice}"
        )


def check_nearby(bounds: Floats, size: Ints, rows: Rows, place: Place) -> None:
    """`bounds` is [left top right bottom, row], and `size` is [width height, row]."""
    far = (bounds[:2] < -MAX_IMAGE_SIZES_AWAY * size) | (bounds[2:] > (MAX_IMAGE_SIZES_AWAY + 1) * size)
    if far.any():
        raise far_away(place(int(far.any(axis=0).argmax())), rows.normalised)


def far_away(place: str, normalised: bool) -> Refusal:
    unit = (
        "YOLO labels are normalised to 0–1, not pixels"
        if normalised
        else "Coordinates are pixels of the image"
    )
    return Refusal(
        f"{place} lies over the limit of {MAX_IMAGE_SIZES_AWAY} image sizes from its image. {unit}."
    )
