"""Array types, and index arithmetic for rows that come in groups."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Number = TypeVar("Number", bound=np.number)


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


def running(operation: np.ufunc, rows: NDArray[Number]) -> NDArray[Number]:
    """`operation.accumulate` down the first axis, in place. On wide rows NumPy's own is far slower."""
    for previous, row in pairwise(rows):
        operation(previous, row, out=row)
    return rows
