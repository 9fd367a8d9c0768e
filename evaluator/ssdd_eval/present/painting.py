"""Shapes painted on an image's pixels, to be saved as a picture."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ..arrays import Bools, Floats

BOX_COLOUR, ROTATED_BOX_COLOUR, MASK_COLOUR = "#3fdc5a", "#ffc53d", "#e5379b"
MASK_OPACITY = 110  # of 255
TEXT_HEIGHT = 12


class Canvas:
    """`pixels` is every `step`-th pixel of a grey image. Shapes are given in the whole image's pixels."""

    def __init__(self, pixels: NDArray[np.uint8], step: int = 1) -> None:
        self.image = Image.fromarray(pixels).convert("RGB")
        self._pen = ImageDraw.Draw(self.image)
        self._step = step

    def box(self, corners: Floats) -> None:
        """Left, top, right and bottom."""
        self._pen.rectangle((corners / self._step).tolist(), outline=BOX_COLOUR)

    def rotated_box(self, corners: Floats) -> None:
        self._pen.polygon((corners / self._step).ravel().tolist(), outline=ROTATED_BOX_COLOUR)

    def mask(self, pixels: Bools, left: int, top: int) -> None:
        opacity = np.where(pixels[:: self._step, :: self._step], MASK_OPACITY, 0).astype(np.uint8)
        corner = left // self._step, top // self._step
        self.image.paste(MASK_COLOUR, corner, Image.fromarray(opacity))

    def score(self, score: float, left: float, top: float) -> None:
        """Written above the point, and inside the image."""
        corner = left / self._step, max(top / self._step - TEXT_HEIGHT, 0)
        self._pen.text(corner, f"{score:.2f}", fill=BOX_COLOUR)
