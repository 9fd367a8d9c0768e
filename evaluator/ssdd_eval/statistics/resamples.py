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
    drawn = np.empty((resamples, images), np.uint8)
    for part in batches(np.full(resamples, images), DRAWS_IN_CACHE):
        cell = words[part].astype(np.int64)
        cell *= images
        cell >>= 32  # the image: word × images / 2³², rounded down
        cell += np.arange(0, cell.size, images)[:, None]  # in the flattened [resample, image] table
        drawn[part] = np.bincount(cell.ravel(), minlength=cell.size).reshape(cell.shape)
    return drawn.T
