"""Array types, and index arithmetic for rows that come in groups."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

# Until it has freed a larger one, glibc gets each array over 128 KB from the kernel, and gives it back. That
# takes longer than the arithmetic on it. See "dynamic mmap threshold" in mallopt(3).
np.empty(16 << 20, np.uint8)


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


def in_runs(is_first: Bools) -> tuple[Ints, Ints]:
    """From `first_of_each`: the rows in runs of two or more, and a number for the run of each."""
    rows = np.flatnonzero(~(is_first & np.append(is_first[1:], True)))
    return rows, np.cumsum(is_first.take(rows))


def span(used: Bools) -> slice:
    """From the first that is true to the last."""
    [where] = used.nonzero()
    return slice(int(where[0]), int(where[-1]) + 1) if len(where) else slice(0, 0)


def batches(costs: Ints, budget: int) -> Iterator[slice]:
    """Consecutive slices that each cost about `budget`, so that temporary arrays stay small."""
    starts = np.flatnonzero(first_of_each(group_starts(costs) // budget)).tolist()
    for start, stop in zip(starts, [*starts[1:], len(costs)], strict=False):
        yield slice(start, stop)


def stable_order(values: Floats) -> Ints:
    """`np.argsort(values, kind="stable")`, several times faster. There must be no NaN.

    NumPy is fastest at sorting plain integers. So each value's bits are taken for one, with its index in
    place of the lowest. That order is right but for nearly equal values, so a stable sort soon mends it.
    """
    bits = (values + 0.0).view(np.int64)  # the sum turns -0.0 into 0.0
    bits ^= (bits >> 63) & np.iinfo(np.int64).max  # the bits of negative numbers run backwards
    lowest = (1 << len(values).bit_length()) - 1
    order = np.sort((bits & ~lowest) | np.arange(len(values))) & lowest
    return order.take(np.argsort(values.take(order), kind="stable"))
