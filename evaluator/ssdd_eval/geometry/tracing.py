"""A mask's outline, for drawing."""

from typing import Any

import numpy as np
from pycocotools import mask as coco_mask

MAX_CORNERS = 4000  # a mask of noise is drawn as its bounding box


def trace(rle: dict[str, Any]) -> list[list[float]]:
    x, y, width, height = (int(value) for value in coco_mask.toBbox(rle))
    pixels = np.zeros((height + 2, width + 2), np.uint8)
    pixels[1:-1, 1:-1] = coco_mask.decode(rle)[y : y + height, x : x + width]
    # The outline turns where an odd number of the four pixels around a point are set.
    row, column = np.nonzero(pixels[1:, 1:] ^ pixels[1:, :-1] ^ pixels[:-1, 1:] ^ pixels[:-1, :-1])
    if len(row) > MAX_CORNERS:
        return [[x, y, x + width, y, x + width, y + height, x, y + height]]
    # Along a row, and along a column, edges join the corners in pairs: 0 with 1, 2 with 3.
    by_column = np.argsort(column, kind="stable")
    above_or_below = by_column[np.argsort(by_column) ^ 1].tolist()
    left = dict(enumerate(zip((column + x).tolist(), (row + y).tolist(), strict=True)))
    rings = []
    for corner in range(len(row)):
        ring: list[float] = []
        while corner in left:
            ring += left.pop(corner) + left.pop(corner ^ 1)
            corner = above_or_below[corner ^ 1]
        if ring:
            rings.append(ring)
    return rings
