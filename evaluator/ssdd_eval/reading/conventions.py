"""The ways in which frameworks write a box as four numbers, or a rotated box as five."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..errors import Refusal
from ..geometry import Boxes, Quads
from ..geometry.quads import rotated_corners
from ..options import option
from .rows import Where

BOX_FORMATS = {
    "xywh": "left, top, width, height",
    "xyxy": "left, top, right, bottom",
    "cxcywh": "centre x, centre y, width, height",
}
ANGLES = {
    "rad-cw": "angles in radians, clockwise",
    "rad-ccw": "angles in radians, counter-clockwise",
    "deg-cw": "angles in degrees, clockwise",
    "deg-ccw": "angles in degrees, counter-clockwise",
}
MEANINGS = BOX_FORMATS | ANGLES
LARGEST_RADIANS = 2 * np.pi + 1e-3  # allows for rounding


class Convention(NamedTuple):
    """What a file's rows of four or five numbers mean."""

    used: str
    default: str  # what the file's format says
    is_stated: bool  # by the user

    @property
    def option(self) -> str:
        return "box_format" if self.used in BOX_FORMATS else "angle"

    @property
    def choices(self) -> dict[str, str]:
        return BOX_FORMATS if self.used in BOX_FORMATS else ANGLES


def choose_convention(
    numbers: Floats, default_box_format: str, box_format: str | None, angle: str | None
) -> Convention | None:
    """None for rows of eight numbers, which are corners and need none."""
    if numbers.shape[1] == 4:
        stated, default = box_format, default_box_format
    elif numbers.shape[1] == 5:
        # Detectron2 and MMRotate write the same keys: only the range of the angles tells them apart.
        stated, default = angle, "deg-ccw" if np.abs(numbers[:, 4]).max() > LARGEST_RADIANS else "rad-cw"
    else:
        return None
    return Convention(stated or default, default, is_stated=bool(stated))


def sides(numbers: Floats, convention: str) -> Floats:
    """The width and height of each box."""
    x, y, third, fourth = numbers.T[:4]  # NumPy is several times slower on two columns at once
    return np.stack([third - x, fourth - y] if convention == "xyxy" else [third, fourth]).T


def check_sides(numbers: Floats, convention: Convention, where: Where) -> None:
    used, default = convention.used, convention.default
    negative = sides(numbers, used) < 0
    if not negative.any():
        return
    advice = "Clip sizes to 0 before saving."
    if used in BOX_FORMATS:
        advice += f" If the numbers mean something else, say so with {option('box_format')}."
        if used != default and (sides(numbers, default) >= 0).all():
            advice = f"Check {option('box_format', used)}: without it, this layout is read as {default}."
    rows = np.flatnonzero(negative.any(axis=1))
    raise Refusal(
        f"{where(int(rows[0]))} has a negative width or height, read as {MEANINGS[used]} "
        f"({len(rows):,} of {len(numbers):,} rows do). {advice}"
    )


def to_shapes(numbers: Floats, convention: str | None, scale: Floats | None) -> Boxes | Quads:
    """With no convention, a row is eight corner coordinates. `scale` has factors for x and y, by row."""
    if convention in BOX_FORMATS:
        return Boxes(_scaled(_to_xywh(numbers, convention), scale))
    if convention is None:
        return Quads.hulls(_scaled(numbers, scale))
    return Quads(_scaled(_to_corners(numbers, convention), scale))


def _to_xywh(numbers: Floats, box_format: str) -> Floats:
    if box_format == "xywh":
        return numbers
    x, y = numbers.T[:2]
    width, height = sides(numbers, box_format).T
    if box_format == "cxcywh":
        x, y = x - width / 2, y - height / 2
    return np.stack([x, y, width, height], axis=1)


def _to_corners(numbers: Floats, convention: str) -> Floats:
    unit, direction = convention.split("-")
    angle = np.radians(numbers[:, 4]) if unit == "deg" else numbers[:, 4]
    return rotated_corners(np.column_stack([numbers[:, :4], angle if direction == "cw" else -angle]))


def _scaled(points: Floats, scale: Floats | None) -> Floats:
    return points if scale is None else points * np.tile(scale, points.shape[1] // 2)
