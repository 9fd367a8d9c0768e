"""From a model's maps of pixels to masks of the image, with work only where a ship is."""

from functools import lru_cache

import numpy as np

from ..arrays import Bools, span
from ..geometry.raster import encode_pixels
from .images import Size, neighbours

type Window = tuple[slice, slice]  # rows and columns

ALL = slice(None)


def stretch(values: np.ndarray, length: int, part: slice = ALL) -> np.ndarray:
    """To another number of rows, bilinearly. Only a `part` of the new rows is made."""
    low, high, share = neighbours(len(values), length)
    first = values[low[part]].astype(np.float32, copy=False)
    return first + (values[high[part]] - first) * share[part, None]


@lru_cache(maxsize=8)
def enlarging(length: int, factor: int) -> np.ndarray:
    """The matrix that makes `factor` times as many values of so many."""
    return stretch(np.eye(length, dtype=np.float32), length * factor)


def encode(patch: Bools, window: Window, image: Size) -> str:
    """COCO's run lengths of a mask that is empty outside the window."""
    columns = np.zeros((patch.shape[1], image[0]), bool)
    columns[:, window[0]] = patch.T
    return encode_pixels(columns, image[1], window[1].start).decode()


def encode_whole(pixels: Bools) -> str:
    window = span(pixels.any(axis=1)), span(pixels.any(axis=0))
    return encode(pixels[window], window, (pixels.shape[0], pixels.shape[1]))
