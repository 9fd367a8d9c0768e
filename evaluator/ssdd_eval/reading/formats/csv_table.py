"""CSV with a header and a row for each detection, as pandas or a spreadsheet saves it."""

import csv
import io
import json
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np

from ...errors import Refusal
from ..archives import Member
from ..image_index import ImageIndex
from ..limits import check_count
from ..row_values import RowValues
from ..rows import LABEL_KIND_BY_NUMBERS, ImageKeys, Rows, Wanted
from ..wording import WrongShapes, no_detections, quote
from .csv_header import FILE_NAMES, IMAGE_IDS, LINES_SEARCHED, Header, Layout
from .csv_numbers import Ambiguous, decimal_mark, to_number

NAME = "csv"
TITLE = "CSV"
SUFFIXES = (".csv", ".tsv")
HEADER_BYTES = 2**12
LONGEST_LINE = 100_000
LINES_PER_ROW = 3  # at the limit. Python's csv module leaves blank lines between rows on Windows.
ROWS_SAMPLED = 1000
IN_LIST = re.compile(r"[^\s,;\[\]()]+")
WHOLE_AS_FLOAT = re.compile(r"(\d+)[.,]0+")
SWAP_MARKS = str.maketrans(",.", ".,")
# One row as its line number, its image, its category, and its score and coordinates.
Cells = tuple[int, str, str, list[str]]


def looks_like(member: Member) -> bool:
    header = _header(member) if not member.name or member.name.lower().endswith(SUFFIXES) else None
    return header is not None and header.is_complete


def candidates(members: list[Member], index: ImageIndex) -> list[list[Member]]:
    # Beside other files, a table of labels or a training log is passed over.
    fits = _header if len(members) == 1 else looks_like
    return [[member] for member in members if fits(member)]


def parse(members: list[Member], wanted: Wanted) -> Rows:
    (member,) = members
    header = _header(member)
    assert header
    check_count(max(map(member.data.count, (b"\n", b"\r"))) // LINES_PER_ROW, wanted.max_rows)
    layout = header.layout(wanted.label_kind)
    rows = _cells(member, header, layout)
    sample = list(islice(rows, ROWS_SAMPLED))
    if not sample:
        raise no_detections()
    mark, width = decimal_mark(cell for *_, cells in sample for cell in cells), len(sample[0][-1])
    label_kind = LABEL_KIND_BY_NUMBERS.get(width - 1)
    if label_kind and label_kind != wanted.label_kind:
        raise WrongShapes(label_kind)

    line_numbers, numbers = array("q"), array("d")
    images, categories, texts = [], [], _Texts()
    for line, image, category, cells in islice(chain(sample, rows), wanted.max_rows + 1):
        if len(cells) != width or not label_kind:
            expected = f"the first row has {width - 1}" if label_kind else "a box has 4, 5 or 8"
            raise Refusal(f"{_line(member, line)} has a box of {len(cells) - 1} numbers, but {expected}.")
        line_numbers.append(line)
        images.append(texts[image])
        categories.append(texts[category])
        numbers.fromlist(_numbers(cells, mark, member, line))
    check_count(len(images), wanted.max_rows)

    table, keys = np.frombuffer(numbers).reshape(-1, width), RowValues.of(images)
    written = {image for image in keys.distinct if image}
    return Rows(
        title=TITLE,
        where=lambda row: _line(member, line_numbers[row]),
        images=ImageKeys(
            keys,
            file_names=written if header.image() in FILE_NAMES else (),
            text_ids=written if header.image() in IMAGE_IDS else (),
        ),
        score=table[:, 0],
        geometry=table[:, 1:],
        categories=categories,
        box_format=layout.box_format,
    )


class _Texts(dict[str, str | None]):
    """Each name or class, tidied once. pandas may write 9 as 9.0, and Excel's users write '009."""

    def __missing__(self, cell: str) -> str | None:
        text = cell.strip().removeprefix("'").removeprefix("=").strip('"')
        whole = WHOLE_AS_FLOAT.fullmatch(text)
        self[cell] = whole[1] if whole else text or None
        return self[cell]


def _text(data: bytes) -> io.TextIOWrapper:
    """UTF-8, or Excel's UTF-16. In any other encoding, the columns that are read are ASCII all the same."""
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors="replace")


def _header(member: Member) -> Header | None:
    return Header.find(list(islice(_text(member.data[:HEADER_BYTES]), LINES_SEARCHED)))


def _lines(member: Member) -> Iterator[str]:
    text = _text(member.data)
    while line := text.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise csv.Error(f"a line is over the limit of {LONGEST_LINE:,} characters")
        yield line


def _cells(member: Member, header: Header, layout: Layout) -> Iterator[Cells]:
    """Passes over empty rows, rows that only name an image, and the header where it is repeated."""
    image, score = header.column(header.image()), header.column(header.score())
    category = header.column(name) if (name := header.category()) else None
    box, width = [header.column(name) for name in layout.names], len(header.cells)
    reader = csv.reader(
        islice(_lines(member), header.line + 1, None), delimiter=header.delimiter, skipinitialspace=True
    )
    try:
        for row in reader:
            line = header.line + 1 + reader.line_num
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise Refusal(
                        f"{_line(member, line)} has {len(row)} cells, but the header has {width}. "
                        f"Put quotes around a cell that holds {quote(header.delimiter)}."
                    )
                row += [""] * (width - len(row))
            coordinates = IN_LIST.findall(row[box[0]]) if len(box) == 1 else [row[column] for column in box]
            cells = [row[score], *coordinates]
            if "".join(cells).strip() and row[score] != header.cells[score]:
                yield line, row[image], "" if category is None else row[category], cells
    except csv.Error as error:
        where = _line(member, header.line + 1 + reader.line_num)
        raise Refusal(f"{where} or the next is not CSV: {error}. Is a quotation mark not closed?") from None


def _numbers(cells: list[str], mark: str | None, member: Member, line: int) -> list[float]:
    with suppress(ValueError):
        return [float(cell.translate(SWAP_MARKS) if mark == "," else cell) for cell in cells]
    numbers = []
    for cell in cells:
        try:
            numbers.append(to_number(cell, mark))
        except Ambiguous:
            raise Refusal(
                f"{_line(member, line)} has {quote(cell)}, where the comma may mark decimals or thousands. "
                "Save the numbers with a decimal point."
            ) from None
        except ValueError:
            problem = quote(cell) if cell.strip() else "an empty cell"
            raise Refusal(
                f"{_line(member, line)} has {problem} where a score or a coordinate belongs. Each row under "
                f"the header is one detection, with numbers such as 12{mark or '.'}5."
            ) from None
    return numbers


def _line(member: Member, number: int) -> str:
    return member.where(f"Line {number:,}")
