"""Columns as LaTeX floats that fit the page, in one column or two, with booktabs and graphicx alone.

LaTeX shrinks a table that is wider than the text. So that its type stays legible, the widths are also
estimated here: long names are wrapped, and columns that would not fit go into further blocks below.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from .latex_text import IF_UNICODE, escape
from .tables import Column, display_width, in_blocks

PACKAGES = r"% Needs \usepackage{booktabs,graphicx}."
UNICODE_ADVICE = (
    r"% pdflatex prints ? for letters that it lacks. "
    r"For Chinese, run XeLaTeX with \usepackage[scheme=plain]{ctex}."
)
SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"

TEXT_WIDTH = 345  # in points: that of `article`, which is narrower than most journals' pages
USUAL_TYPE, SMALLEST_TYPE = 8, 6.8  # in points
# These widths are in ems.
COLUMN_GAP, WIDEST_COLUMN_GAP = 0.7, 1.4
LETTER_WIDTHS = {
    **dict.fromkeys(" .,:;'!()[]fijlrtI-", 0.33),
    **dict.fromkeys("ABCDEFGHKLNOPQRTUVXYZ+±w", 0.77),
    **dict.fromkeys("MWm%@", 0.95),
}
USUAL_WIDTH = 0.52
NAME_LINE_LENGTH = 24  # in letters
NARROW_NAME_LINE_LENGTH = 13
CAPTION_LINE_LENGTH = 55  # the letters of a caption that take as much height as a line of the table
# With its caption, this fits the page of `article` at 10, 11 or 12 pt.
LINES_ON_A_PAGE = 36
FLOATS_IN_WAITING = 10  # LaTeX stops with an error when too many floats wait for a page


def name_cell(name: str, mark: str = "", length: int = NAME_LINE_LENGTH) -> str:
    """Any text as a cell, on several lines if it is long. The mark is LaTeX already."""
    if display_width(name) <= length:
        return escape(name) + mark
    letters_per_width = len(name) / display_width(name)
    lines = textwrap.wrap(name, int(length * letters_per_width), break_long_words=False)
    lines = [
        part for line in lines for part in textwrap.wrap(line, int(NAME_LINE_LENGTH * letters_per_width))
    ]
    *first, last = map(escape, lines or [""])
    return _stacked([*first, last + mark], "t", "l")


def heading_cell(lines: Sequence[str]) -> str:
    return _stacked(lines, "b", "r")


def _stacked(lines: Sequence[str], baseline: str, alignment: str) -> str:
    """Lines in one cell. Its top ("t") or bottom ("b") line is level with the rest of the row."""
    text = r"\\".join(lines)
    if len(lines) < 2:
        return text
    return rf"\begin{{tabular}}[{baseline}]{{@{{}}{alignment}@{{}}}}{text}\end{{tabular}}"


def row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def blocks_within(width: float, columns: Sequence[Column]) -> list[list[Column]]:
    ems = {id(column): _column_width(column) for column in columns}
    return in_blocks(columns, lambda block: sum(ems[id(column)] for column in block) <= width / SMALLEST_TYPE)


def floats(
    notes: Sequence[str],
    columns: Sequence[Column],
    row_starts: Sequence[int] | None = None,
    *,
    width: float = TEXT_WIDTH,
    label: str = "",
) -> str:
    """One float, or one for each page of a long table.

    The notes are the caption, as plain text. The cells must be LaTeX already.
    If a row has several lines of cells, `row_starts` gives the first of each, and they stay together.
    """
    blocks = blocks_within(width, columns)
    spare = min((width / USUAL_TYPE - sum(map(_column_width, block))) / len(block) for block in blocks)
    gap = min(COLUMN_GAP + max(spare, 0), WIDEST_COLUMN_GAP)
    lines = len(columns[0].cells)
    starts = range(lines) if row_starts is None else row_starts
    rows = [slice(start, stop) for start, stop in pairwise([*starts, lines])]
    is_spaced = len(rows) < lines
    caption = " ".join(notes)
    caption_lines = display_width(caption) // CAPTION_LINE_LENGTH
    pages = _pages([_block_parts(block, rows, is_spaced) for block in blocks], caption_lines)

    parts = []
    for number, page in enumerate(pages):
        if number and number % FLOATS_IN_WAITING == 0:
            parts.append(r"\clearpage")
        title = r"\tablename~\thetable, continued\par" if number else _caption(caption, label)
        parts += [
            r"\begin{table*}[tp]",
            r"\centering",
            title,
            r"\smallskip\footnotesize",
            rf"\setlength{{\tabcolsep}}{{{gap / 2:.2f}em}}",
            SHRINK_TO_FIT,
            rf"\begin{{tabular}}{{@{{}}{''.join('l' if c.is_text else 'r' for c in blocks[0])}@{{}}}}",
            r"\toprule",
            *page,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table*}",
        ]
    return with_advice("\n".join([*parts, ""]), PACKAGES)


def with_advice(latex: str, first_comment: str) -> str:
    """Under the comments that say what it needs."""
    return "\n".join([first_comment, *([UNICODE_ADVICE] if IF_UNICODE in latex else []), latex])


def _caption(text: str, label: str) -> str:
    """A very long word, as a name may be, can break between lines."""
    words = [
        r"\hspace{0pt}".join(
            map(escape, textwrap.wrap(word, 8) if display_width(word) > NAME_LINE_LENGTH else [word])
        )
        for word in text.split()
    ]
    caption = rf"\caption{{{' '.join(words)}}}"
    return rf"{caption}\label{{{re.sub('[^A-Za-z0-9:_-]', '-', label)}}}" if label else caption


def _block_parts(block: Sequence[Column], rows: Sequence[slice], is_spaced: bool) -> tuple[str, list[str]]:
    """The headings, and the LaTeX of each row."""
    lines = [row(cells) for cells in zip(*(column.cells for column in block), strict=True)]
    space = "\n\\addlinespace" if is_spaced else ""
    headings = row(column.heading for column in block) + "\n\\midrule"
    return headings, ["\n".join(lines[own]) + space for own in rows]


def _pages(blocks: Sequence[tuple[str, list[str]]], caption_lines: int) -> Iterator[list[str]]:
    """The lines of each float. A block that fits a page is not split."""
    page: list[str] = []
    room = LINES_ON_A_PAGE - caption_lines
    for headings, rows in blocks:
        heights = [_height(text) for text in rows]
        whole = _height(headings) + sum(heights)
        if page and (room < whole <= LINES_ON_A_PAGE or room < _height(headings) + sum(heights[:1])):
            yield _closed(page)
            page, room = [], LINES_ON_A_PAGE
        page = [*_closed(page), r"\midrule", headings] if page else [headings]
        room -= _height(headings)
        for text, height in zip(rows, heights, strict=True):
            if height > room and page[-1] is not headings:
                yield _closed(page)
                page, room = [headings], LINES_ON_A_PAGE - _height(headings)
            page.append(text)
            room -= height
    yield _closed(page)


def _closed(page: list[str]) -> list[str]:
    return [*page[:-1], page[-1].removesuffix("\n\\addlinespace")]


def _height(text: str) -> int:
    """In lines of type."""
    if "{tabular}" not in text:
        return text.count(r"\\")
    return sum(
        1 + max(cell.count(r"\\") for cell in line.removesuffix(r"\\").split(" & "))
        for line in text.split("\n")
        if line.endswith(r"\\")
    )


def _column_width(column: Column) -> float:
    longest = sorted(column.cells, key=len)[-200:]  # measuring all of a large board would be slow
    return COLUMN_GAP + max(map(_cell_width, {column.heading, *longest}))


def _cell_width(cell: str) -> float:
    """An estimate, from the letters that are left without the markup."""
    text = re.sub(r"\\begin\{tabular\}\[.\]\{@\{\}.@\{\}\}|\\end\{tabular\}|\\else .*?\\fi\}", "", cell)
    text = re.sub(r"\\text(bf|subscript|superscript)|\\ifdefined\\Umathchar |\\quad", "", text)
    lines = [re.sub(r"[${}^\\]", "", re.sub(r"\\[a-zA-Z]+|\$-", "±", line)) for line in text.split(r"\\")]
    return max(
        sum(LETTER_WIDTHS.get(letter, USUAL_WIDTH * display_width(letter)) for letter in line)
        for line in lines
    )
