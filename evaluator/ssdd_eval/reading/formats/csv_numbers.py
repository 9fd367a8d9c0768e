"""Numbers as a spreadsheet writes them: with a decimal point or comma, in groups of three, or in per cent."""

import re
from collections.abc import Iterable

# Both of these fit 1,234 and 1.234 alike, so such a cell says nothing about the decimal mark.
GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}
SPACES = re.compile(r"(?<=\d)[ \xa0\u202f'’](?=\d{3})")


class Ambiguous(ValueError):
    """The cell could be either of two numbers."""


def decimal_mark(cells: Iterable[str]) -> str | None:
    """None if no cell shows it."""
    for cell in map(str.strip, cells):
        mark = max(",.", key=cell.rfind)
        if mark in cell and not GROUPED[mark].fullmatch(cell):
            return mark
    return None


def to_number(cell: str, mark: str | None) -> float:
    """Raises ValueError."""
    text = SPACES.sub("", cell.strip()).replace("−", "-")
    if text.endswith("%"):
        return to_number(text.rstrip("%"), mark) / 100
    if mark is None and GROUPED[","].fullmatch(text):
        raise Ambiguous
    mark, grouping = (",", ".") if mark == "," else (".", ",")
    whole, _, fraction = text.partition(mark)
    if GROUPED[grouping].fullmatch(whole):
        text = f"{whole.replace(grouping, '')}.{fraction}"
    elif grouping in text:
        raise ValueError
    return float(text.replace(",", "."))
