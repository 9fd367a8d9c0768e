"""COCO's compressed run lengths, decoded in NumPy so that they are checked before C code reads them.

A string holds one number for each run of pixels, column by column, background first. Each character
carries five bits, lowest first, and a sixth that says whether more follow. From the fourth run on, the
number is the difference from the run two before.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, batches, group_starts

CHARACTERS_IN_CACHE = 1 << 17  # so many characters' temporary arrays fit the processor's cache
MAX_CHARACTERS_A_NUMBER = 6  # pycocotools shifts a 32-bit integer


class BrokenRuns(ValueError):
    def __init__(self, mask: int, reason: str) -> None:
        super().__init__(reason)
        self.mask = mask


class Runs(NamedTuple):
    """Masks that lie end to end."""

    ends: Ints  # of each run
    per_mask: Ints  # how many runs each has
    area: Floats


class Strings:
    """The strings of many masks, each of which must cover its image's `pixels` exactly."""

    def __init__(self, counts: Sequence[bytes], pixels: Ints) -> None:
        self._counts, self._pixels = counts, pixels
        self._lengths = lengths = np.fromiter(map(len, counts), np.int64, len(counts))
        _require((lengths > 0) & (lengths <= 2 * pixels + 2), 0, "do not add up to the image's pixels")

    def batches(self, other_costs: Ints | int = 0) -> Iterator[slice]:
        """`other_costs` are the caller's for each mask, counted in characters."""
        return batches(self._lengths + other_costs, CHARACTERS_IN_CACHE)

    def decode(self, masks: slice) -> Runs:
        """Raises `BrokenRuns`."""
        numbers, per_mask = _numbers(b"".join(self._counts[masks]), self._lengths[masks], masks.start)
        return _runs(numbers, per_mask, self._pixels[masks], masks.start)

    def decode_all(self) -> Iterator[Runs]:
        return map(self.decode, self.batches())


def checked_areas(counts: Sequence[bytes], pixels: Ints) -> Floats:
    return np.concatenate([np.zeros(0), *(runs.area for runs in Strings(counts, pixels).decode_all())])


def encode(runs: Ints, per_mask: Ints) -> list[str]:
    """The string of each mask, from all their runs."""
    starts, numbers = group_starts(per_mask), runs.copy()
    numbers[2:] -= runs[:-2]
    first_three = (starts + np.arange(3)[:, None]).clip(max=len(runs) - 1)
    numbers[first_three] = runs[first_three]
    # As [character, number]. More follow until only the sign is left.
    magnitude = np.maximum(numbers, ~numbers)
    shift = np.arange(0, int(magnitude.max()).bit_length() + 1, 5)[:, None]
    has_more = magnitude >= 16 << shift
    codes = ((numbers >> shift).astype(np.uint8) & 31) + has_more * np.uint8(32) + np.uint8(48)
    codes[1:] *= has_more[:-1]
    by_number = codes.T.tobytes()
    edges = (np.append(starts, len(runs)) * len(shift)).tolist()
    return [by_number[start:stop].translate(None, b"\0").decode() for start, stop in pairwise(edges)]


def run_lengths(counts: bytes) -> Ints:
    """The runs of one mask that is known to be sound."""
    runs, _ = _numbers(counts, np.array([len(counts)]), 0)
    runs[1::2] = np.cumsum(runs[1::2])
    runs[2::2] = np.cumsum(runs[2::2])
    return runs


def _require(sound: Bools, first_mask: int, reason: str, ends: Ints | None = None) -> None:
    """`sound` has one item a mask, or several if `ends` says where each mask's items end."""
    if not sound.all():
        at = sound.argmin()
        mask = at if ends is None else np.searchsorted(ends, at, side="right")
        raise BrokenRuns(first_mask + int(mask), reason)


def _numbers(text: bytes, lengths: Ints, first_mask: int) -> tuple[Ints, Ints]:
    """The signed numbers of all the strings, and how many each string has."""
    codes = np.frombuffer(text, np.uint8) - np.uint8(48)
    ends = np.cumsum(lengths)
    _require(codes < 64, first_mask, "hold a character that compressed RLE does not use", ends)
    ends_number = codes < 32
    _require(ends_number[ends - 1], first_mask, "stop in the middle of a number")
    # A number's last character is its highest digit, and has the sign. Moving the five bits to the top of
    # a signed byte and back turns 16 to 31 into -16 to -1.
    numbers = (((codes[ends_number] * np.uint8(8)).view(np.int8)) // np.int8(8)).astype(np.int64)

    # Few numbers have more digits. Add those to all of them at once, from the second highest down.
    lower_digits = np.flatnonzero(~ends_number)
    number_of_digit = lower_digits - np.arange(len(lower_digits))
    number_ends = ends - np.searchsorted(lower_digits, ends)
    second_highest = np.flatnonzero(ends_number[lower_digits + 1])
    digit, number = lower_digits[second_highest], number_of_digit[second_highest]
    for _ in range(MAX_CHARACTERS_A_NUMBER - 1):
        numbers[number] = numbers[number] * 32 + (codes[digit] & 31)
        has_more = ~ends_number[digit - 1]  # at 0 this wraps to the text's end, which ends a number
        digit, number = digit[has_more] - 1, number[has_more]
    if len(digit):
        raise BrokenRuns(first_mask + int(np.searchsorted(ends, digit[0], "right")), "hold too large a run")
    return numbers, np.diff(number_ends, prepend=0)


def _runs(numbers: Ints, per_mask: Ints, pixels: Ints, first_mask: int) -> Runs:
    starts = group_starts(per_mask)
    first_runs = numbers[starts]
    _require(first_runs >= 0, first_mask, "hold an impossible run")
    numbers[starts] = 0  # no later run builds on a mask's first

    # A run builds on the one two before. So the numbers at even places make one row, and the others a second.
    runs = np.zeros((2, (len(numbers) + 1) // 2), np.int64)
    runs[0], runs[1, : len(numbers) // 2] = numbers[::2], numbers[1::2]
    edges = np.append(starts, len(numbers))
    edges = np.stack([(edges + 1) // 2, edges // 2 + runs.shape[1]])
    has_runs = edges[:, :-1] < edges[:, 1:]  # [row, mask]
    line, firsts = runs.ravel()[: len(numbers)], edges[:, :-1][has_runs]
    # One running sum serves all the masks, once each takes off what the one before has added.
    line[firsts[1:]] -= np.add.reduceat(line, firsts)[:-1]
    np.cumsum(line, out=line)

    unsigned, longest = runs.view(np.uint64), int(pixels.max())  # as unsigned, a negative run is too long
    if unsigned.max() > longest:
        _require((unsigned <= longest).T.ravel(), first_mask, "hold an impossible run", starts + per_mask)
    totals = np.zeros(has_runs.shape, np.int64)
    totals[has_runs] = np.add.reduceat(line, firsts)
    _require(first_runs + totals[0] + totals[1] == pixels, first_mask, "do not add up to the image's pixels")

    first_row = starts & 1
    runs[first_row, starts // 2] = first_runs
    ends = np.empty(runs.size, np.int64)
    ends[1::2] = odd_ends = np.cumsum(runs[0] + runs[1])
    np.subtract(odd_ends, runs[1], out=ends[::2])
    return Runs(ends[: len(numbers)], per_mask, np.where(first_row, totals[0], totals[1]).astype(float))
