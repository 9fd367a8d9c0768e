"""COCO's compressed run lengths, decoded in NumPy so that they are checked before C code reads them.

A string holds one number for each run of pixels, column by column, background first. Each character
carries five bits, lowest first, and a sixth that says whether more follow. From the fourth run on, the
number is the difference from the run two before.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Bools, Floats, Ints, batches, group_starts

CHARACTERS_IN_CACHE = 1 << 17  # so many characters' temporary arrays fit the processor's cache
MAX_CHARACTERS_A_NUMBER = 6  # pycocotools shifts a 32-bit integer


class BrokenRuns(ValueError):
    def __init__(self, mask: int, reason: str) -> None:
        super().__init__(reason)
        self.mask = mask


def checked_areas(counts: Sequence[bytes], pixels: Ints) -> Floats:
    """Each mask's area. Raises `BrokenRuns` for the first whose runs do not cover its `pixels` exactly."""
    lengths = np.fromiter(map(len, counts), np.int64, len(counts))
    _require((lengths > 0) & (lengths <= 2 * pixels + 2), 0, "do not add up to the image's pixels")
    areas = np.zeros(len(counts))
    for part in batches(lengths, CHARACTERS_IN_CACHE):
        numbers, per_mask = _numbers(b"".join(counts[part]), lengths[part], part.start)
        background, areas[part] = _totals(numbers, per_mask, int(pixels[part].max()), part.start)
        _require(background + areas[part] == pixels[part], part.start, "do not add up to the image's pixels")
    return areas


def run_lengths(counts: bytes) -> Ints:
    """The runs of one mask that is known to be sound."""
    runs, _ = _numbers(counts, np.array([len(counts)]), 0)
    runs[1::2] = np.cumsum(runs[1::2])
    runs[2::2] = np.cumsum(runs[2::2])
    return runs


def run_ends(counts: Sequence[bytes]) -> tuple[Ints, Ints]:
    """Where each run ends if these sound masks lie end to end, and how many runs each mask has."""
    lengths = np.fromiter(map(len, counts), np.int64, len(counts))
    runs, per_mask = _numbers(b"".join(counts), lengths, 0)
    starts = group_starts(per_mask)
    first_runs = runs[starts]
    list(_later_runs(runs, starts))
    runs[starts] = first_runs
    return np.cumsum(runs, out=runs), per_mask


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


def _totals(numbers: Ints, per_mask: Ints, longest_run: int, first_mask: int) -> tuple[Ints, Ints]:
    """Background and foreground pixels of each mask."""
    starts = group_starts(per_mask)
    first_runs = numbers[starts]
    _require(first_runs >= 0, first_mask, "hold an impossible run")
    totals = np.zeros((2, len(starts)), np.int64)
    for parity, (runs, edges) in enumerate(_later_runs(numbers, starts)):
        possible = runs.view(np.uint64) <= longest_run  # as unsigned, a negative run is too long
        _require(possible, first_mask, "hold an impossible run", edges[1:])
        has_runs = edges[:-1] < edges[1:]
        totals[parity, has_runs] = np.add.reduceat(runs, edges[:-1][has_runs])
    mask = np.arange(len(starts))
    return first_runs + totals[starts % 2, mask], totals[1 - starts % 2, mask]


def _later_runs(numbers: Ints, starts: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Turns the numbers into runs in place, but for each mask's first, which becomes 0.

    A run builds on the one two before, so the even and the odd numbers are summed apart. It gives each half,
    and where the masks start and end in it.
    """
    numbers[starts] = 0  # no later run builds on a mask's first
    for parity in (0, 1):
        runs, edges = numbers[parity::2], (np.append(starts, len(numbers)) + 1 - parity) // 2
        # One running sum serves all the masks, once each takes off what the one before has added.
        firsts = edges[:-1][edges[:-1] < edges[1:]]
        runs[firsts[1:]] -= np.add.reduceat(runs, firsts)[:-1]
        yield np.cumsum(runs, out=runs), edges
