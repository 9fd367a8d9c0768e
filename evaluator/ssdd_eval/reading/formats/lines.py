"""What the text formats share: their non-blank lines, and tables of numbers."""

import io
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import compress, count, islice

import numpy as np

from ...errors import Refusal
from ..archives import Member
from ..limits import MAX_DETECTIONS, check_count
from ..wording import quote

LONGEST_ROW = 1000  # bytes, where a line is a box
ROWS_AT_ONCE = 20_000


class Lines:
    """The non-blank lines of one file or several."""

    def __init__(self, members: list[Member]) -> None:
        self.members = members
        self.text: list[bytes] = []
        self.starts: list[int] = []
        for member in members:
            self.starts.append(len(self.text))
            self.text += islice(filter(None, _stripped(member)), MAX_DETECTIONS + 1 - len(self.text))
            check_count(len(self.text))

    def place(self, row: int) -> str:
        file = bisect_right(self.starts, row) - 1
        numbers = compress(count(1), _stripped(self.members[file]))
        return self.members[file].locate(f"Line {next(islice(numbers, row - self.starts[file], None)):,}")

    def malformed(self, row: int, expected: str) -> Refusal:
        return Refusal(f"{self.place(row)} is {quote(self.text[row])}. Every line must be: {expected}.")

    def table(self, cells: Sequence[bytes], fields: list[tuple], expected: str) -> np.ndarray:
        """A record of `fields`, as NumPy writes them, for each line. `cells` is the part of each to parse."""
        table = np.empty(len(cells), fields)
        for start in range(0, len(cells), ROWS_AT_ONCE):
            part = cells[start : start + ROWS_AT_ONCE]
            parsed = _records(part, fields)
            if parsed is None:
                row = start + next(at for at, cell in enumerate(part) if _records([cell], fields) is None)
                raise self.malformed(row, expected)
            table[start : start + len(part)] = parsed
        return table


def first_fields(member: Member) -> list[bytes]:
    start = re.search(rb"\S", member.data)
    return member.data[start.start() : start.start() + LONGEST_ROW].splitlines()[0].split() if start else []


def as_numbers(fields: Sequence[bytes]) -> list[float] | None:
    try:
        return list(map(float, fields))
    except ValueError:
        return None


def _stripped(member: Member) -> Iterator[bytes]:
    data = member.data
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return map(bytes.strip, io.BytesIO(data))


def _records(cells: Sequence[bytes], fields: list[tuple]) -> np.ndarray | None:
    if max(map(len, cells)) > LONGEST_ROW:
        return None
    try:
        if not cells[0].decode().strip():  # NumPy would warn of an empty table
            return None
        table = np.loadtxt(cells, fields, ndmin=1, comments=None, encoding="utf-8")
    except ValueError:
        return None
    return table if len(table) == len(cells) else None
