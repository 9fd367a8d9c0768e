"""Interpolated precision at every size range and IoU threshold of any subset, from one set of matches."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import batched
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints, ranges
from ..detections import Detections

WORD_BITS = 64
SUBSETS_AT_ONCE = 8  # so that one byte says which of them hold an image


class SubsetPrecision(NamedTuple):
    ships: Ints  # [size range]
    hits: Ints  # [size range, IoU threshold]
    precision: Floats  # [size range, IoU threshold, recall point]: the best at that recall or past it


class PrecisionCurves:
    """Recall rises only at a hit. So a curve needs a step for each hit, and not for each detection.

    Each curve has a bit for each detection, which says whether it counts. The precision at a hit then comes
    from counting bits, 64 at a time.

    Args:
        matched: [size range, IoU threshold, ship], as in `Matches`.
        ship_in_range: [size range, ship]. A matched detection counts if its ship is in the range.
        counts_unmatched: [size range, one or all IoU thresholds, detection]. Whether any other counts.
    """

    def __init__(
        self, detections: Detections, matched: Ints, ship_in_range: Bools, counts_unmatched: Bools
    ) -> None:
        self._detections, self._ship_in_range = detections, ship_in_range
        self._shape = sizes, thresholds = matched.shape[:2]
        words = _to_words(counts_unmatched)
        self._counts = np.repeat(words, thresholds // words.shape[1], axis=1)
        # The curves lie end to end, and a place is the number of a bit in that line.
        curve_length = words.shape[2] * WORD_BITS
        curve_edges = np.arange(sizes * thresholds + 1) * curve_length
        place = curve_edges[:-1].reshape(sizes, thresholds, 1) + matched
        is_found, in_range = matched < len(detections), ship_in_range[:, None]

        counts_itself = np.zeros((*counts_unmatched.shape[:2], len(detections) + 1), bool)
        counts_itself[:, :, :-1] = counts_unmatched
        row = np.arange(0, counts_itself.size, len(detections) + 1).reshape(sizes, -1, 1)
        changed = place.compress((is_found & (counts_itself.take(row + matched) != in_range)).ravel())
        np.bitwise_xor.at(self._counts.ravel(), *_word_and_bit(changed))

        hits = np.sort(place.compress((is_found & in_range).ravel()))
        self._hit_edges = np.searchsorted(hits, curve_edges)
        self._hit_word, bit = _word_and_bit(hits)
        self._later_bits = ~(bit | (bit - 1))
        self._hit_image = detections.image.take(hits - np.repeat(curve_edges[:-1], np.diff(self._hit_edges)))

    def counts(self, size: int) -> Bools:
        """Which detections count in a size range, as [IoU threshold, detection]."""
        packed = self._counts[size].view(np.uint8)
        return np.unpackbits(packed, axis=1, count=len(self._detections), bitorder="little").view(bool)

    def of_subsets(self, subsets: Iterable[Bools], recall_points: int) -> Iterator[SubsetPrecision]:
        """Each subset marks its images."""
        for some in batched(subsets, SUBSETS_AT_ONCE, strict=False):
            yield from map(SubsetPrecision, *self._of_some(np.array(some), recall_points), strict=True)

    def _of_some(self, subsets: Bools, recall_points: int) -> tuple[Ints, Ints, Floats]:
        """Each array has the subset as its first axis."""
        subset = np.arange(len(subsets))
        (subsets_of_image,) = np.packbits(subsets, axis=0, bitorder="little")

        def in_subsets(image: Ints) -> Bools:
            return subsets_of_image.take(image) & (1 << subset[:, None]).astype(np.uint8) != 0

        ships = (self._ship_in_range & in_subsets(self._detections.labels.image)[:, None]).sum(axis=2)
        # The subsets' curves lie end to end too.
        hits, first_hit = np.flatnonzero(in_subsets(self._hit_image)), subset * len(self._hit_image)
        edges = np.searchsorted(hits, first_hit[:, None] + self._hit_edges)
        hits_by_curve, hits_by_subset = np.diff(edges).ravel(), edges[:, -1] - edges[:, 0]
        hits -= np.repeat(first_hit, hits_by_subset)

        counts = self._counts & _to_words(in_subsets(self._detections.image))[:, None, None]
        up_to_word = np.cumsum(np.bitwise_count(counts).astype(np.int32), axis=3, dtype=np.int32)
        word = self._hit_word.take(hits) + np.repeat(subset * self._counts.size, hits_by_subset)
        counted = up_to_word.take(word) - np.bitwise_count(counts.take(word) & self._later_bits.take(hits))
        best = _best_from_here_on(ranges(np.ones_like(hits_by_curve), hits_by_curve) / counted, hits_by_curve)

        shape = (len(subsets), *self._shape)
        needed = np.array([_hits_needed(count, recall_points) for count in ships.ravel().tolist()])
        reached_at = edges[:, :-1].reshape(*shape, 1) + needed.reshape(*ships.shape, 1, -1)
        precision = best.take(reached_at, mode="clip") * (reached_at < edges[:, 1:].reshape(*shape, 1))
        return ships, hits_by_curve.reshape(shape), precision


def _to_words(flags: Bools) -> NDArray[np.uint64]:
    """Along the last axis, the first flag is the lowest bit of the first word."""
    packed = np.packbits(flags, axis=-1, bitorder="little")
    words = np.zeros((*flags.shape[:-1], flags.shape[-1] // WORD_BITS + 1), "<u8")
    words.view(np.uint8)[..., : packed.shape[-1]] = packed
    return words


def _word_and_bit(place: Ints) -> tuple[Ints, NDArray[np.uint64]]:
    word = place // WORD_BITS
    return word, np.uint64(1) << (place - word * WORD_BITS).view(np.uint64)


def _best_from_here_on(precision: Floats, curve_lengths: Ints) -> Floats:
    """The highest precision at each step or later in its curve, and then a 0. The curves lie end to end."""
    # NumPy orders complex numbers by their real part first, so a later curve's never wins.
    steps = np.zeros(len(precision) + 1, complex)
    steps.real[:-1] = np.repeat(np.arange(len(curve_lengths), 0, -1, dtype=float), curve_lengths)
    steps.imag[:-1] = precision
    return np.maximum.accumulate(steps[::-1]).imag[::-1].copy()


@lru_cache(maxsize=1024)
def _hits_needed(ships: int, recall_points: int) -> Ints:
    """The first hit, counted from 0, that reaches each recall point."""
    return np.searchsorted(np.arange(1, ships + 1) / ships, np.linspace(0.0, 1.0, recall_points))
