"""A model's masks as run lengths, at the size of their image."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from ...arrays import Bools, Floats, Ints
from ...geometry.raster import compress
from ..rows import Rle
from .values import as_array, plain

SHIP_PROBABILITY = 0.5  # a pixel above it is part of the mask


def encode_masks(given: Iterable[Any]) -> list[Rle]:
    """From bitmaps, probabilities or RLE. Raises ValueError."""
    if hasattr(given, "detach") or (isinstance(given, np.ndarray) and given.dtype != object):
        stack = np.atleast_1d(as_array(given))
        return _encode(stack, 0) if len(stack) else []
    masks = []
    for index, mask in enumerate(given):
        masks += (
            [_given_rle(mask, index)] if isinstance(mask, Mapping) else _encode(as_array(mask)[None], index)
        )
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


def _given_rle(mask: Mapping[str, Any], index: int) -> Rle:
    try:
        return msgspec.json.decode(json.dumps(mask, default=plain), type=Rle, strict=False)
    except (TypeError, ValueError, msgspec.DecodeError) as error:
        raise ValueError(
            f"the mask at index {index} is not RLE, with `size` and `counts` ({error})"
        ) from None


def _encode(stack: np.ndarray, first_index: int) -> list[Rle]:
    """Masks of one size, as [mask, y, x] or [mask, 1, y, x]."""
    if stack.ndim == 4 and stack.shape[1] == 1:
        stack = stack[:, 0]
    if stack.dtype.kind not in "buif":
        raise ValueError(f"the mask at index {first_index} is not an array of numbers")
    if stack.ndim != 3 or not stack.size:
        raise ValueError(f"the mask at index {first_index} has the shape {stack.shape[1:]}")
    if stack.dtype.kind not in "bu" and not (is_sound := stack.min(axis=(1, 2)) >= 0).all():
        index = first_index + int(is_sound.argmin())
        raise ValueError(f"the mask at index {index} holds logits or NaN, so threshold it first")
    count, height, width = stack.shape
    area = height * width
    # All masks' runs, in one line in which each mask has a place more than its pixels: that of its end.
    starts = np.arange(count) * (area + 1)
    mask, pixel = _changes(stack)
    bounds = np.sort(np.concatenate([starts, starts[mask] + pixel, starts + area]))
    first_run = np.searchsorted(bounds, starts).tolist()
    runs = (bounds[1:] - bounds[:-1]).tolist()
    return [
        Rle((height, width), compress(runs[start : stop - 1], width, height).decode())
        for start, stop in pairwise([*first_run, len(bounds)])
    ]


def _changes(stack: np.ndarray) -> tuple[Ints, Ints]:
    """Each pixel that differs from the one before, going down the columns: its mask and its place there.

    Reading down the columns is slow in memory. So rows are compared instead, and only those near a ship.
    """
    _, height, width = stack.shape
    is_probability = stack.dtype.kind == "f"
    has_ship = stack.max(axis=2) > SHIP_PROBABILITY if is_probability else stack.any(axis=2)
    mask, y = (has_ship | np.roll(has_ship, 1, axis=1)).nonzero()
    pixels, before = (
        rows > SHIP_PROBABILITY if is_probability else rows.astype(bool, copy=False)
        for rows in (stack[mask, y], stack[mask, y - 1])
    )
    # Before the top of a column comes the bottom of the column to its left.
    (top,) = (y == 0).nonzero()
    before[top, 1:], before[top, 0] = before[top, :-1], False
    row, x = np.divmod(np.flatnonzero(pixels != before), width)
    return mask[row], x * height + y[row]
