"""Rotated boxes that a COCO file gives in `bbox`: as centre, sides and angle, or as four corners."""

import math
from collections.abc import Sequence

import numpy as np

from ..errors import DatasetError
from ..geometry.quads import box_around, rotated_corners
from .coco import Annotation, CocoFile
from .contents import MAX_SIDE, MAX_SIZES_OUTSIDE

# Each convention's unit, in radians clockwise on screen.
ANGLES = {"rad-cw": 1.0, "rad-ccw": -1.0, "deg-cw": math.pi / 180, "deg-ccw": -math.pi / 180}
LARGEST_RADIANS = 2 * math.pi + 1e-3  # allows for rounding
DETECTRON2_ROTATED = ("4", "XYWHA_ABS", "BoxMode.XYWHA_ABS")  # its `bbox_mode`
POLYGONS_TRIED = 200
LARGEST_NUMBER = MAX_SIDE * MAX_SIZES_OUTSIDE


def add_corners(files: Sequence[CocoFile], angle: str | None) -> list[str]:
    """Gives each such ship its `poly`, and the upright box around that. Returns a note on any guess."""
    turned = []
    for coco in files:
        for ship in coco.annotations:
            if not ship.bbox or len(ship.bbox) not in (5, 8):
                continue
            is_possible = all(abs(number) <= LARGEST_NUMBER for number in ship.bbox)
            if not is_possible or (len(ship.bbox) == 5 and min(ship.bbox[2:4]) < 0):
                raise DatasetError(f"{coco.where} has the impossible rotated box {ship.bbox}.")
            if len(ship.bbox) == 8 or len(ship.poly or ()) == 8:
                _set_corners(ship, ship.poly or ship.bbox)
            else:
                turned.append(ship)
    if not turned:
        return []
    used = angle or _likely_angle(turned)
    boxes = np.array([ship.bbox for ship in turned]) * [1, 1, 1, 1, ANGLES[used]]
    for ship, corners in zip(turned, rotated_corners(boxes).tolist(), strict=True):
        _set_corners(ship, corners)
    note = f'The rotated boxes’ angles are read as {used}. For another, set "angle" in dataset.json.'
    return [] if angle else [note]


def _set_corners(ship: Annotation, corners: list[float]) -> None:
    ship.poly = corners
    ship.bbox = box_around(corners) if len(corners) == 8 else None


def _likely_angle(ships: Sequence[Annotation]) -> str:
    """Detectron2's or MMRotate's, unless the ships' polygons fit another much better."""
    if str(ships[0].bbox_mode) in DETECTRON2_ROTATED:
        return "deg-ccw"
    in_degrees = max(abs(ship.bbox[4]) for ship in ships if ship.bbox) > LARGEST_RADIANS
    usual = "deg-ccw" if in_degrees else "rad-cw"
    outlined = [ship for ship in ships if ship.polygons][:POLYGONS_TRIED]
    misfit = {angle: sum(_misfit(ship, unit) for ship in outlined) for angle, unit in ANGLES.items()}
    best = min(misfit, key=misfit.__getitem__)
    return best if misfit[best] + len(outlined) / 100 < misfit[usual] / 2 else usual


def _misfit(ship: Annotation, unit: float) -> float:
    """How far the polygon's extent along the box's axes is from the box's sides."""
    width, height, angle = (ship.bbox or [])[2:]
    ring, cos, sin = ship.polygons[0], math.cos(angle * unit), math.sin(angle * unit)
    points = list(zip(ring[::2], ring[1::2], strict=False)) or [(0.0, 0.0)]
    along, across = [x * cos + y * sin for x, y in points], [y * cos - x * sin for x, y in points]
    return abs(max(along) - min(along) - width) + abs(max(across) - min(across) - height)
