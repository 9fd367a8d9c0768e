"""An image with its detections drawn on it."""

from pathlib import Path

from PIL import Image, ImageDraw

from .pixels import Picture
from .results import Results

COLOUR = "#3fdc5a"


def draw(picture: Picture, found: Results, least_score: float, folder: Path) -> None:
    image = Image.fromarray(picture.pixels).convert("RGB")
    pen = ImageDraw.Draw(image)
    for row in found["bbox"]:
        if row["score"] >= least_score:
            x, y, width, height = row["bbox"]
            pen.rectangle((x, y, x + width, y + height), outline=COLOUR)
            pen.text((x, max(y - 12, 0)), f"{row['score']:.2f}", fill=COLOUR)
    path = folder / f"{picture.name}.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, compress_level=1)
