"""A mask beside each image, as U-Net code and MMSegmentation read them."""

import io
from collections.abc import Iterator

import numpy as np

from ..scoring.pixel_report import labelled_pixels
from .loadable import loadable
from .parts import Export, File


def png_files(export: Export) -> Iterator[File]:
    yield from loadable(export, _masks(export))
    yield from export.images("images/{}")


def _masks(export: Export) -> Iterator[File]:
    """The masks are class ids in grey, 0 and 1. With a palette, OpenCV would read colours instead."""
    from PIL import Image  # slow to import

    for part, split in export.labelled_splits.items():
        for name, bitmap in zip(split.names, labelled_pixels(split), strict=True):
            file = io.BytesIO()
            Image.fromarray(bitmap.pixels().view(np.uint8)).save(file, "PNG")
            yield f"masks/{part}/{name}.png", file.getvalue()
