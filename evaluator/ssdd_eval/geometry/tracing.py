"""A mask's outline, for drawing."""

from typing import Any

import numpy as np
import shapely
from pycocotools import mask as coco_mask

MAX_STRIPS = 2000  # a mask of noise is drawn as its bounding box


def trace(rle: dict[str, Any]) -> list[list[float]]:
    x, y, width, height = (int(value) for value in coco_mask.toBbox(rle))
    columns = coco_mask.decode(rle)[y : y + height, x : x + width].T.astype(bool)
    column, row = np.nonzero(np.diff(columns, axis=1, prepend=False, append=False))
    if len(row) > 2 * MAX_STRIPS:
        return [[x, y, x + width, y, x + width, y + height, x, y + height]]
    left = column[::2] + x
    strips = shapely.box(left, row[::2] + y, left + 1, row[1::2] + y)
    parts = shapely.get_parts(shapely.simplify(shapely.union_all(strips), 0))
    return [shapely.get_coordinates(ring)[:-1].ravel().tolist() for ring in shapely.get_rings(parts)]
