"""The ways in which frameworks write a box as four numbers, or a rotated box as five."""

import numpy as np

from ..arrays import Floats
from ..geometry import Boxes, Quads
from ..geometry.quads import rotated_corners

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


def usual_angle(numbers: Floats) -> str:
    """Detectron2 and MMRotate write the same keys: only the range of the angles tells them apart."""
    return "deg-ccw" if np.abs(numbers[:, 4]).max() > LARGEST_RADIANS else "rad-cw"


def sides(numbers: Floats, convention: str) -> Floats:
    return numbers[:, 2:4] - numbers[:, :2] if convention == "xyxy" else numbers[:, 2:4]


def to_shapes(numbers: Floats, convention: str | None, scale: Floats | None) -> Boxes | Quads:
    """With no convention, a row is eight corner coordinates. `scale` has factors for x and y, by row."""
    if convention in BOX_FORMATS:
        if convention != "xywh":
            size = sides(numbers, convention)
            corner = numbers[:, :2] - size / 2 if convention == "cxcywh" else numbers[:, :2]
            numbers = np.concatenate([corner, size], axis=1)
        return Boxes(numbers if scale is None else numbers * np.tile(scale, 2))
    if convention is not None:
        unit, direction = convention.split("-")
        angle = np.radians(numbers[:, 4]) if unit == "deg" else numbers[:, 4]
        numbers = rotated_corners(np.column_stack([numbers[:, :4], angle if direction == "cw" else -angle]))
    return Quads.hulls(numbers if scale is None else numbers * np.tile(scale, 4))
