"""Array types, and index arithmetic for rows that come in groups."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def group_starts(counts: Ints) -> Ints:
    return np.cumsum(counts) - counts


def ranges(starts: Ints, counts: Ints) -> Ints:
    """`arange(start, start + count)` for every group, joined."""
    return np.arange(counts.sum()) + np.repeat(starts - group_starts(counts), counts)


def first_of_each(keys: Ints | Floats) -> Bools:
    """Marks the first row of every run of equal keys."""
    first = np.ones(len(keys), dtype=bool)
    np.not_equal(keys[1:], keys[:-1], out=first[1:])
    return first


def batches(costs: Ints, budget: int) -> Iterator[slice]:
    """Consecutive slices that each cost about `budget`, so that temporary arrays stay small."""
    starts = np.flatnonzero(first_of_each(group_starts(costs) // budget)).tolist()
    for start, stop in zip(starts, [*starts[1:], len(costs)], strict=False):
        yield slice(start, stop)


def sort_stably(keys: Ints) -> tuple[Ints, Ints]:
    """The keys in order along the last axis, and the index that each came from. Equal keys keep their order.

    NumPy sorts integers several times faster than it does a stable argsort. So each key carries its index
    as a remainder: among 10 keys, the key 7 at index 3 is sorted as 73.
    """
    count = max(keys.shape[-1], 1)
    packed = np.sort(keys * count + np.arange(keys.shape[-1]), axis=-1)
    sorted_keys = packed // count
    return sorted_keys, packed - sorted_keys * count
