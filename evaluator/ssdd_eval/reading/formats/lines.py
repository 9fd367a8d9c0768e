"""What the text formats share: their non-blank lines, and tables of numbers."""

import io
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from ...errors import Refusal
from ..archives import Member
from ..limits import check_count
from ..wording import WrongShapes, quote

LONGEST_ROW = 1000  # bytes, where a line is a box
ROWS_AT_ONCE = 20_000

WITHOUT_SCORE = (4, 8)  # counts of numbers that are coordinates alone


class LineLayout(NamedTuple):
    label_kind: str
    fields: str  # as messages show them


class Lines:
    """The non-blank lines of one file or several. Each is a row."""

    def __init__(self, members: list[Member], max_rows: int) -> None:
        self._members = members
        self.text: list[bytes] = []
        self._first_rows: list[int] = []  # of each file
        for member in members:
            self._first_rows.append(len(self.text))
            room = max_rows + 1 - len(self.text)  # one more shows that the limit is passed
            self.text += islice(filter(None, _stripped(member)), room)
            check_count(len(self.text), max_rows)

    def count_by_file(self) -> list[int]:
        return [stop - start for start, stop in pairwise([*self._first_rows, len(self.text)])]

    def where(self, row: int) -> str:
        file = bisect_right(self._first_rows, row) - 1
        member = self._members[file]
        line_numbers = (number for number, line in enumerate(_stripped(member), start=1) if line)
        line_number = next(islice(line_numbers, row - self._first_rows[file], None))
        return member.where(f"Line {line_number:,}")

    def malformed(self, row: int, expected: str) -> Refusal:
        return Refusal(f"{self.where(row)} is {quote(self.text[row])}. Every line must be: {expected}.")

    def table(self, texts: Sequence[bytes], dtype: list[tuple], expected: str) -> np.ndarray:
        """A NumPy record for each line. `texts` has the part of each line that is to be parsed."""
        table = np.empty(len(texts), dtype)
        for start in range(0, len(texts), ROWS_AT_ONCE):
            batch = texts[start : start + ROWS_AT_ONCE]
            records = _records(batch, dtype)
            if records is None:
                bad_rows = (row for row, text in enumerate(batch, start) if _records([text], dtype) is None)
                raise self.malformed(next(bad_rows), expected)
            table[start : start + len(batch)] = records
        return table


def first_fields(member: Member) -> list[bytes]:
    start = re.search(rb"\S", member.data)
    if start is None:
        return []
    return member.data[start.start() : start.start() + LONGEST_ROW].splitlines()[0].split()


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


def _records(texts: Sequence[bytes], dtype: list[tuple]) -> np.ndarray | None:
    """None if any line does not fit."""
    if max(map(len, texts)) > LONGEST_ROW:
        return None
    try:
        if not texts[0].decode().strip():  # NumPy would warn of an empty table
            return None
        table = np.loadtxt(texts, dtype, ndmin=1, comments=None, encoding="utf-8")
    except ValueError:
        return None
    return table if len(table) == len(texts) else None


def choose_layout(
    lines: Lines, layouts: dict[int, LineLayout], numbers: int, after: str, label_kind: str
) -> LineLayout:
    """By the count of numbers that follow a line's first field, which `after` names."""
    if numbers not in layouts:
        problem = "no score" if numbers in WITHOUT_SCORE else f"{numbers} numbers"
        expected = " or ".join(f"`{layout.fields}`" for layout in layouts.values())
        raise Refusal(f"{lines.where(0)} has {problem} after {after}. A line is {expected}.")
    layout = layouts[numbers]
    if layout.label_kind != label_kind:
        raise WrongShapes(layout.label_kind)
    return layout
