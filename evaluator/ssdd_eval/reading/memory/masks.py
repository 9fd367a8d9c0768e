"""A model's masks as run lengths, at the size of their image."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
import numpy as np

from ...arrays import Bools, Floats, Ints
from ...geometry.raster import encode_pixels
from ..rows import Rle
from .values import as_array, plain

SHIP_PROBABILITY = 0.5  # a pixel above it is part of the mask


def encode_masks(given: Iterable[Any]) -> list[Rle]:
    """From bitmaps, probabilities or RLE. Raises ValueError."""
    masks = []
    for index, mask in enumerate(as_array(given) if hasattr(given, "detach") else given):
        try:
            masks.append(_given_rle(mask) if isinstance(mask, Mapping) else _encode(as_array(mask)))
        except (TypeError, ValueError) as error:
            raise ValueError(f"the mask at index {index} {error}") from None
    return masks


def from_letterbox(masks: np.ndarray, height: int, width: int) -> Iterator[Bools]:
    """Masks of a network's input, in whose middle the image was fitted, as masks of the image.

    They are interpolated linearly, and only around the ship.
    """
    gain = min(masks.shape[1] / height, masks.shape[2] / width)
    top, bottom, down = _samples(height, masks.shape[1], gain)
    left, right, across = _samples(width, masks.shape[2], gain)
    for mask in masks:
        in_row, in_column = mask.any(axis=1), mask.any(axis=0)
        y, x = _span(in_row[top] | in_row[bottom]), _span(in_column[left] | in_column[right])
        rows = mask[top[y]] * (1 - down[y, None]) + mask[bottom[y]] * down[y, None]
        pixels = np.zeros((height, width), bool)
        pixels[y, x] = rows[:, left[x]] * (1 - across[x]) + rows[:, right[x]] * across[x] > SHIP_PROBABILITY
        yield pixels


def _samples(length: int, padded_length: int, gain: float) -> tuple[Ints, Ints, Floats]:
    """Along one axis, the input's two pixels around each of the image's, and the second one's weight."""
    fitted = max(round(length * gain), 1)
    padding = (padded_length - fitted) // 2
    position = ((np.arange(length) + 0.5) * fitted / length - 0.5).clip(0, fitted - 1)
    before = position.astype(np.int64)
    return before + padding, (before + 1).clip(max=fitted - 1) + padding, position - before


def _span(marked: np.ndarray) -> slice:
    """From the first mark to the last."""
    (marks,) = marked.nonzero()
    return slice(int(marks[0]), int(marks[-1]) + 1) if len(marks) else slice(0, 0)


def _given_rle(mask: Mapping[str, Any]) -> Rle:
    try:
        return msgspec.json.decode(json.dumps(mask, default=plain), type=Rle, strict=False)
    except (TypeError, ValueError, msgspec.DecodeError) as error:
        raise ValueError(f"is not RLE, with `size` and `counts` ({error})") from None


def _encode(pixels: np.ndarray) -> Rle:
    if pixels.ndim == 3 and len(pixels) == 1:
        pixels = pixels[0]
    if pixels.ndim != 2 or not pixels.size:
        raise ValueError(f"has the shape {pixels.shape}")
    if pixels.dtype.kind not in "bu" and not pixels.min() >= 0:
        raise ValueError("holds logits or NaN, so threshold it first")
    height, width = pixels.shape
    cut = SHIP_PROBABILITY if pixels.dtype.kind == "f" else 0
    values = pixels.view(np.uint8) if pixels.dtype == bool else pixels  # whose maximum is found faster
    # Runs go down the columns, which is slow in memory. So only the columns that hold the ship are read.
    columns = _span(values.max(axis=0) > cut)
    return Rle((height, width), encode_pixels((values[:, columns] > cut).T, width, columns.start).decode())
