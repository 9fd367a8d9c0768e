"""A mask as one polygon through its edge pixels."""

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from ..arrays import Ints
from ..geometry import Masks

NEIGHBOURS = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]  # clockwise on screen
Point = tuple[int, int]


def edge_pixels(mask: Masks) -> Ints:
    """Rows of x and y for a single mask. Separate pieces are joined where they are nearest."""
    from PIL import Image, ImageDraw  # slow to import, and scoring does not need it

    left, top, right, bottom = mask.bounds[:, 0].astype(int).tolist()
    # With a margin of one pixel, every pixel of the mask has all eight neighbours.
    pixels = np.pad(coco_mask.decode(mask.rles()[0])[top:bottom, left:right], 1)
    untraced = Image.fromarray(pixels).copy()
    path: list[Point] = []
    while pixels.any():
        piece = _walk_around(pixels)
        path = _join(path, piece) if path else piece
        eraser = ImageDraw.Draw(untraced)
        eraser.polygon(piece + piece[:1], fill=0)
        eraser.point(piece, fill=0)
        pixels = np.asarray(untraced)
    return _corners(np.array(path, dtype=np.int64).reshape(-1, 2)) + np.array([left - 1, top - 1])


def _walk_around(pixels: NDArray[np.uint8]) -> list[Point]:
    """Moore's neighbour tracing, around the piece that holds the first pixel."""
    y, x = divmod(int(pixels.argmax()), pixels.shape[1])
    steps: dict[tuple[int, int, int], Point] = {}  # by the pixel and the direction in which it was left
    heading = NEIGHBOURS.index((1, -1))
    while True:
        # The search for the next pixel starts a quarter turn to the left, and goes clockwise.
        directions = ((heading + turn) % 8 for turn in range(-2, 6))
        direction = next(
            (to for to in directions if pixels[y + NEIGHBOURS[to][1], x + NEIGHBOURS[to][0]]), None
        )
        if direction is None:
            return [(x, y)]
        if (x, y, direction) in steps:
            return list(steps.values())
        steps[x, y, direction] = (x, y)
        x, y, heading = x + NEIGHBOURS[direction][0], y + NEIGHBOURS[direction][1], direction


def _corners(path: Ints) -> Ints:
    """The points at which a closed path turns. There are at least three, as fewer would be read as a box."""
    step_in, step_out = path - np.roll(path, 1, axis=0), np.roll(path, -1, axis=0) - path
    turns = (step_in != step_out).any(axis=1)
    corners = path[turns] if turns.any() else path
    return corners if len(corners) >= 3 else np.repeat(corners, 3, axis=0)


def _join(path: list[Point], piece: list[Point]) -> list[Point]:
    distance = np.square(np.array(path)[:, None] - np.array(piece)).sum(axis=2)
    leave, enter = divmod(int(distance.argmin()), len(piece))
    return path[: leave + 1] + piece[enter:] + piece[: enter + 1] + path[leave:]
