"""What the text formats share: their non-blank lines, and tables of numbers."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import islice

import numpy as np

from ...arrays import Floats
from ...errors import Refusal
from ..archives import Member
from ..limits import MAX_DETECTIONS, check_count
from ..wording import quote

LINE = re.compile(rb"\S[^\r\n]*")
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
            room = MAX_DETECTIONS + 1 - len(self.text)
            self.text += [line[0] for line in islice(LINE.finditer(member.data), room)]
            check_count(len(self.text))

    def place(self, row: int) -> str:
        file = bisect_right(self.starts, row) - 1
        member = self.members[file]
        offset = next(islice(LINE.finditer(member.data), row - self.starts[file], None)).start()
        return member.locate(f"Line {member.data.count(10, 0, offset) + 1:,}")

    def table(self, cells: Sequence[bytes], columns: int, expected: str) -> Floats:
        """`cells` is the numeric part of each line."""
        table = np.empty((len(cells), columns))
        for start in range(0, len(cells), ROWS_AT_ONCE):
            part = cells[start : start + ROWS_AT_ONCE]
            parsed = _numbers(part, columns)
            if parsed is None:
                row = start + next(at for at, cell in enumerate(part) if _numbers([cell], columns) is None)
                raise Refusal(
                    f"{self.place(row)} is {quote(self.text[row])}. Every line must be: {expected}."
                )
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


def _numbers(cells: Sequence[bytes], columns: int) -> Floats | None:
    if max(map(len, cells)) > LONGEST_ROW or not cells[0].decode("latin1").strip():
        return None
    try:
        table = np.loadtxt(cells, ndmin=2, comments=None, encoding="latin1")
    except ValueError:
        return None
    return table if table.shape == (len(cells), columns) else None
