"""A mask as one polygon through its edge pixels."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from pycocotools import mask as coco_mask

from ..arrays import Ints
from ..geometry import Masks

NEIGHBOURS = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]  # clockwise on screen
Point = tuple[int, int]


def edge_pixels(mask: Masks) -> Ints:
    """Rows of x and y for a single mask. Separate pieces are joined where they are nearest."""
    left, top, right, bottom = mask.bounds[:, 0].astype(int).tolist()
    patch = Image.fromarray(np.pad(coco_mask.decode(mask.rles()[0])[top:bottom, left:right], 1)).copy()
    path: list[Point] = []
    while (pixels := np.asarray(patch)).any():
        piece = _walk_around(pixels)
        pen = ImageDraw.Draw(patch)
        pen.polygon(piece + piece[:1], fill=0)
        pen.point(piece, fill=0)
        path = _join(path, piece) if path else piece
    points = np.array(path, dtype=np.int64).reshape(-1, 2) + np.array([left - 1, top - 1])
    turns = (np.roll(points, -1, axis=0) - points != points - np.roll(points, 1, axis=0)).any(axis=1)
    corners = points[turns] if turns.any() else points
    return np.repeat(corners, 3 if len(corners) < 3 else 1, axis=0)  # fewer would be read as a box


def _walk_around(pixels: NDArray[np.uint8]) -> list[Point]:
    """Moore's neighbour tracing, around the piece that holds the first pixel."""
    y, x = divmod(int(pixels.argmax()), pixels.shape[1])
    steps: dict[tuple[int, int, int], Point] = {}
    heading = 7
    while True:
        ways = ((heading + turn) % 8 for turn in range(6, 14))
        way = next((way for way in ways if pixels[y + NEIGHBOURS[way][1], x + NEIGHBOURS[way][0]]), None)
        if way is None or (x, y, way) in steps:
            return list(steps.values()) or [(x, y)]
        steps[x, y, way] = (x, y)
        x, y, heading = x + NEIGHBOURS[way][0], y + NEIGHBOURS[way][1], way


def _join(path: list[Point], piece: list[Point]) -> list[Point]:
    distance = np.square(np.array(path)[:, None] - np.array(piece)).sum(axis=2)
    leave, enter = divmod(int(distance.argmin()), len(piece))
    return path[: leave + 1] + piece[enter:] + piece[: enter + 1] + path[leave:]
