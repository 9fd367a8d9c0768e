"""Searching a large image by overlapping tiles, so that each ship is found once and whole."""

import time
from collections.abc import Callable
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import shapely
from rasterio.windows import Window

from ssdd_eval.arrays import Bools, Floats

from .raster import Raster
from .ships import Ship, ShipFinder

CORE = 2560  # the longest side of the part that a tile answers for
MARGIN = 192  # seen around the core, so a ship of twice this length is whole in its tile
SLACK = 32  # two tiles may disagree on a ship's centre, so both report one this close to their seam
GRID = 32  # the network's cells fall on the same pixels in every tile
SAME_SHIP = 0.5  # IoU


class Tile(NamedTuple):
    window: Window
    core: Floats  # x1, y1, x2, y2, in the window

    def is_in_core(self, centres: Floats) -> Bools:
        return np.minimum(centres - self.core[:2], self.core[2:] - centres).min(-1) > -SLACK


class Search(NamedTuple):
    ships: list[Ship]
    blank: bool  # no tile held data
    seconds: float  # in the detector, without reading


def tiles(height: int, width: int) -> list[Tile]:
    found = []
    for (y1, y2), (x1, x2) in product(_cores(height), _cores(width)):
        left, top = max(x1 - MARGIN, 0), max(y1 - MARGIN, 0)
        window = Window(left, top, min(x2 + MARGIN, width) - left, min(y2 + MARGIN, height) - top)
        found.append(Tile(window, np.array([x1 - left, y1 - top, x2 - left, y2 - top], float)))
    return found


def _cores(length: int) -> list[tuple[int, int]]:
    count = 1 if length <= CORE + 2 * MARGIN else -(-length // CORE)
    return list(pairwise([*(length * index // count // GRID * GRID for index in range(count)), length]))


def search(
    finder: ShipFinder, raster: Raster, progress: Callable[[int, int], object] = lambda *_: None
) -> Search:
    """`progress` is told how many tiles are done, and how many there are."""
    plan = tiles(raster.height, raster.width)
    ships: list[Ship] = []
    tile_of_ship: list[int] = []
    blank, seconds = True, 0.0
    for index, tile in enumerate(plan):
        pixels = raster.read(tile.window)
        if pixels.any():
            blank, start = False, time.perf_counter()
            found = finder.find(pixels, tile.is_in_core if len(plan) > 1 else None)
            seconds += time.perf_counter() - start
            ships += [ship.moved(tile.window.col_off, tile.window.row_off) for ship in found]
            tile_of_ship += [index] * len(found)
        progress(index + 1, len(plan))
    return Search(_without_duplicates(ships, tile_of_ship), blank, seconds)


def _without_duplicates(ships: list[Ship], tile_of_ship: list[int]) -> list[Ship]:
    """Of two tiles' reports of one ship, the surer stays."""
    if len(set(tile_of_ship)) < 2:
        return ships
    boxes = shapely.box(*np.array([ship.box for ship in ships]).T)
    first, second = shapely.STRtree(boxes).query(boxes)
    other_tile = np.take(tile_of_ship, first) != np.take(tile_of_ship, second)
    first, second = first[other_tile], second[other_tile]
    shared = shapely.area(shapely.intersection(boxes[first], boxes[second]))
    same = shared > SAME_SHIP * (shapely.area(boxes[first]) + shapely.area(boxes[second]) - shared)
    dropped = set()
    for kept, duplicate in sorted(
        zip(first[same], second[same], strict=True), key=lambda pair: -ships[pair[0]].scores["bbox"]
    ):
        if kept not in dropped:
            dropped.add(duplicate)
    return [ship for index, ship in enumerate(ships) if index not in dropped]
