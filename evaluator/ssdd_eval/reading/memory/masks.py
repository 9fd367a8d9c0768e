"""A model's masks as run lengths, at the size of their image."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
import numpy as np

from ...arrays import Bools, Floats, Ints, span
from ...geometry import rle
from ...geometry.changes import changes
from ..rows import Rle
from .values import as_array, plain

SHIP_PROBABILITY = 0.5  # a pixel above it is part of the mask
CHANGES_AT_ONCE = 20_000


class MaskEncoder:
    """Takes the masks of one image after another. It keeps no array of the caller's, who may reuse it.

    Small masks are encoded many at a time, since each call to NumPy costs more than its work on one.
    """

    def __init__(self) -> None:
        self._encoded: list[Rle] = []
        self._sizes: list[tuple[int, int]] = []  # of the masks that wait, which lie end to end
        self._changes: list[Ints] = []
        self._waiting_pixels = self._waiting_changes = 0

    def add(self, given: Iterable[Any]) -> int:
        """Bitmaps, probabilities or RLE. Returns how many there were, or raises ValueError."""
        before = len(self)
        if hasattr(given, "detach") or (isinstance(given, np.ndarray) and given.dtype != object):
            if len(stack := np.atleast_1d(as_array(given))):
                self._add_stack(_ship_pixels(stack, 0))
        else:
            for index, mask in enumerate(given):
                if isinstance(mask, Mapping):
                    self.encoded().append(_given_rle(mask, index))
                else:
                    self._add_stack(_ship_pixels(as_array(mask)[None], index))
        return len(self) - before

    def __len__(self) -> int:
        return len(self._encoded) + len(self._sizes)

    def encoded(self) -> list[Rle]:
        if self._sizes:
            self._encode_waiting()
        return self._encoded

    def _add_stack(self, stack: np.ndarray) -> None:
        count, height, width = stack.shape
        self._sizes += [(height, width)] * count
        self._changes.append(changes(stack) + self._waiting_pixels)
        self._waiting_pixels += stack.size
        self._waiting_changes += len(self._changes[-1])
        if self._waiting_changes >= CHANGES_AT_ONCE:
            self._encode_waiting()

    def _encode_waiting(self) -> None:
        mask_ends = np.cumsum([0, *(height * width for height, width in self._sizes)])
        run_ends = np.sort(np.concatenate([*self._changes, mask_ends]))
        # A change at a mask's first pixel equals the end of the mask before, and makes a first run of 0.
        per_mask = np.diff(np.searchsorted(run_ends, mask_ends))
        self._encoded += map(Rle, self._sizes, rle.encode(np.diff(run_ends), per_mask), strict=True)
        self._sizes, self._changes = [], []
        self._waiting_pixels = self._waiting_changes = 0


def from_letterbox(masks: np.ndarray, height: int, width: int) -> Iterator[Bools]:
    """Masks of a network's input, in whose middle the image was fitted, as masks of the image.

    They are interpolated linearly, and only around the ship.
    """
    gain = min(masks.shape[1] / height, masks.shape[2] / width)
    top, bottom, down = _samples(height, masks.shape[1], gain)
    left, right, across = _samples(width, masks.shape[2], gain)
    for mask in masks:
        in_row, in_column = mask.any(axis=1), mask.any(axis=0)
        y, x = span(in_row[top] | in_row[bottom]), span(in_column[left] | in_column[right])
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


def _given_rle(mask: Mapping[str, Any], index: int) -> Rle:
    try:
        return msgspec.json.decode(json.dumps(mask, default=plain), type=Rle, strict=False)
    except (TypeError, ValueError, msgspec.DecodeError) as error:
        raise ValueError(
            f"the mask at index {index} is not RLE, with `size` and `counts` ({error})"
        ) from None


def _ship_pixels(stack: np.ndarray, first_index: int) -> np.ndarray:
    """As [mask, y, x], with one byte a pixel. They may also be given as [mask, 1, y, x]."""
    if stack.ndim == 4 and stack.shape[1] == 1:
        stack = stack[:, 0]
    if stack.dtype.kind not in "buif":
        raise ValueError(f"the mask at index {first_index} is not an array of numbers")
    if stack.ndim != 3 or not stack.size:
        raise ValueError(f"the mask at index {first_index} has the shape {stack.shape[1:]}")
    if stack.dtype.kind not in "bu" and not (is_sound := stack.min(axis=(1, 2)) >= 0).all():
        index = first_index + int(is_sound.argmin())
        raise ValueError(f"the mask at index {index} holds logits or NaN, so threshold it first")
    if stack.dtype.kind == "f":
        return stack > SHIP_PROBABILITY
    return stack if stack.itemsize == 1 else stack != 0
