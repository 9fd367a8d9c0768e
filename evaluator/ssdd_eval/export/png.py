"""A mask beside each image, as U-Net code and MMSegmentation read them."""

import io
from collections.abc import Iterator

import numpy as np

from ..datasets import Dataset
from ..scoring.pixel_report import labelled_pixels
from .parts import File, image_files, labelled_splits, splits


def png_files(dataset: Dataset, label_kind: str) -> Iterator[File]:
    """The masks are class ids in grey, 0 and 1. With a palette, OpenCV would read colours instead."""
    from PIL import Image  # slow to import

    for part, split in labelled_splits(dataset).items():
        for name, bitmap in zip(split.names, labelled_pixels(split), strict=True):
            file = io.BytesIO()
            Image.fromarray(bitmap.pixels().view(np.uint8)).save(file, "PNG")
            yield f"masks/{part}/{name}.png", file.getvalue()
    for part, split in splits(dataset).items():
        yield from image_files(dataset, split, f"images/{part}")
