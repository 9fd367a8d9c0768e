"""A value for each row, such as its image, where many rows have the same."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from ..arrays import Ints, first_of_each


@dataclass(frozen=True, eq=False)
class RowValues[Value: Hashable]:
    distinct: list[Value]  # in the order of their first rows
    index: Ints  # into `distinct`, for each row

    @classmethod
    def of(cls, values: Iterable[Value]) -> RowValues[Value]:
        index_of: defaultdict[Value, int] = defaultdict(count().__next__)
        index = np.fromiter(map(index_of.__getitem__, values), np.int64)
        return cls(list(index_of), index)

    @classmethod
    def repeating(cls, values: Iterable[Value], counts: Sequence[int] | Ints) -> RowValues[Value]:
        """Each value for so many rows, which must be one or more."""
        once = cls.of(values)
        return cls(once.distinct, np.repeat(once.index, counts))

    @classmethod
    def of_array(cls, values: np.ndarray) -> RowValues[Value]:
        starts = np.flatnonzero(first_of_each(values))
        return cls.repeating(values[starts].tolist(), np.diff(starts, append=len(values)))

    @classmethod
    def join(cls, parts: Sequence[RowValues[Value]]) -> RowValues[Value]:
        joined = cls.of(value for part in parts for value in part.distinct)
        new_indexes = np.split(
            joined.index, np.cumsum([len(part.distinct) for part in parts[:-1]], dtype=int)
        )
        indexes = [new.take(part.index) for new, part in zip(new_indexes, parts, strict=True)]
        return cls(joined.distinct, np.concatenate(indexes))

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, row: int) -> Value:
        return self.distinct[self.index[row]]

    def first_row(self, value: Value) -> int:
        return int((self.index == self.distinct.index(value)).argmax())

    def place_among_equals(self, row: int) -> int:
        """How many earlier rows have this row's value."""
        return int(np.count_nonzero(self.index[:row] == self.index[row]))

    def tolist(self) -> list[Value]:
        return [self.distinct[at] for at in self.index.tolist()]
