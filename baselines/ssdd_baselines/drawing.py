"""An image with its ships drawn on it."""

import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from rasterio.windows import Window

from .pixels import MOST_PIXELS
from .raster import Raster
from .ships import Ship

BOX, ROTATED_BOX, MASK = "#3fdc5a", "#ffc53d", "#e5379b"
MASK_OPACITY = 110


def draw(raster: Raster, ships: list[Ship], least_score: float, path: Path) -> None:
    """A scene that is too large for an image viewer is shrunk."""
    step = math.ceil(math.sqrt(raster.height * raster.width / MOST_PIXELS))
    image = Image.fromarray(raster.read(Window(0, 0, raster.width, raster.height), step)).convert("RGB")
    pen = ImageDraw.Draw(image)
    for ship in ships:
        if (score := ship.scores["bbox"]) < least_score:
            continue
        if mask := ship.mask:
            cover = Image.fromarray(mask.pixels[::step, ::step] * np.uint8(MASK_OPACITY))
            image.paste(MASK, (mask.left // step, mask.top // step), cover)
        x, y, *_ = box = (ship.box / step).tolist()
        pen.rectangle(box, outline=BOX)
        if ship.corners is not None:
            pen.polygon((ship.corners / step).ravel().tolist(), outline=ROTATED_BOX)
        pen.text((x, max(y - 12, 0)), f"{score:.2f}", fill=BOX)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, compress_level=1)
