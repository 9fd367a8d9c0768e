"""An image with its ships drawn on it."""

import math
from pathlib import Path

from rasterio.windows import Window

from ssdd_eval.present.painting import Canvas

from .pixels import MOST_PIXELS
from .raster import Raster
from .ships import Ship


def draw(raster: Raster, ships: list[Ship], least_score: float, path: Path) -> None:
    """A scene that is too large for an image viewer is shrunk."""
    step = math.ceil(math.sqrt(raster.height * raster.width / MOST_PIXELS))
    canvas = Canvas(raster.read(Window(0, 0, raster.width, raster.height), step), step)
    for ship in ships:
        if (score := ship.scores["bbox"]) < least_score:
            continue
        if ship.mask:
            canvas.mask(ship.mask.pixels, ship.mask.left, ship.mask.top)
        canvas.box(ship.box)
        if ship.corners is not None:
            canvas.rotated_box(ship.corners)
        canvas.score(score, left=ship.box[0], top=ship.box[1])
    path.parent.mkdir(parents=True, exist_ok=True)
    canvas.image.save(path, compress_level=1)
