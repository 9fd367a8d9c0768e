"""Which images each resample draws."""

import hashlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..arrays import batches

DRAWS_IN_CACHE = 16_000  # so many draws' temporary arrays fit the processor's cache


@lru_cache(maxsize=24)
def times_drawn(label_hash: str, images: int, resamples: int) -> NDArray[np.uint8]:
    """How often each of a subset's images is drawn, as [image, resample].

    SHAKE-128 stands in for a random generator, because NumPy does not promise its streams across versions.
    """
    stream = hashlib.shake_128(f"{label_hash}/{images}".encode()).digest(4 * images * resamples)
    words = np.frombuffer(stream, "<u4").reshape(resamples, images)
    drawn = np.empty((images, resamples), np.uint8)
    for part in batches(np.full(resamples, images), DRAWS_IN_CACHE):
        width = part.stop - part.start
        image = words[part].astype(np.int64) * images >> 32  # word × images / 2³², rounded down
        cell = image * width + np.arange(width)[:, None]  # in the flattened [image, resample] table
        drawn[:, part] = np.bincount(cell.ravel(), minlength=cell.size).reshape(images, width)
    return drawn
