"""Tables as columns of written cells, and as text, Markdown and CSV. latex.py sets the same columns."""

import csv
import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any
from unicodedata import east_asian_width

from ..metrics import Metric
from ..tasks import TASKS, Task
from .notation import TERMINAL

TERMINAL_WIDTH = 80
TERMINAL_BOLD = "\x1b[1m{}\x1b[0m"
FORMULA_STARTS = ("=", "+", "-", "@")
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel garbles a CSV file's Chinese and accents
Values = Mapping[str, Any]  # one subset of a report, by the metrics' keys


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    is_text: bool = False  # text stands at the left of its column, and numbers at the right
    bold: Collection[int] = ()  # the cells that a terminal shows in bold


def _metric_columns(metrics: Iterable[Metric], rows: Sequence[Values]) -> list[Column]:
    """A row may lack a metric, if it was scored before that metric was added."""
    return [
        Column(TERMINAL.heading(metric), [TERMINAL.value(metric, row.get(metric.key)) for row in rows])
        for metric in metrics
    ]


def _ranking_columns(task: Task, rows: Sequence[Values]) -> list[Column]:
    """The task's ranking metric, and its interval."""
    metric = task.ranking_metric
    intervals = [TERMINAL.interval(metric, row.get(metric.interval_key)) for row in rows]
    return [*_metric_columns([metric], rows), Column(TERMINAL.interval_heading, intervals)]


def report_tables(report: Mapping[str, Any]) -> list[list[Column]]:
    """All of `Report.to_dict()`, with a row for each subset, in tables that fit a terminal."""
    task = TASKS[report["task"]]
    subsets = Column("subset", list(report["subsets"]), is_text=True)
    rows = list(report["subsets"].values())
    tables = []
    table = [subsets, *_ranking_columns(task, rows)]
    for metric_table in task.metric_tables:
        for group in metric_table.groups:
            columns = _metric_columns(group.metrics, rows)
            if text_width([*table, *columns]) > TERMINAL_WIDTH:
                tables.append(table)
                table = [subsets]
            table += columns
        tables.append(table)
        table = [subsets]
    for count in task.counts if report["errors"] else ():
        table.append(Column(count.key, [f"{report['errors'][name][count.key]:,}" for name in subsets.cells]))
    return [table for table in (*tables, table) if len(table) > 1]


def text_lines(columns: Sequence[Column]) -> list[str]:
    """The line of headings, and then a line for each row."""
    return ["  ".join(row).rstrip() for row in _padded_rows(columns)]


def markdown_lines(columns: Sequence[Column]) -> list[str]:
    """A pipe table. pandoc shares out the page's width by the lengths of the rules under the headings."""
    headings, *rows = _padded_rows(columns, least_width=3)
    dashes = ["-" * (display_width(heading) - 1) for heading in headings]
    rules = [
        f":{rule}" if column.is_text else f"{rule}:" for column, rule in zip(columns, dashes, strict=True)
    ]
    return [f"| {' | '.join(row)} |" for row in (headings, rules, *rows)]


def csv_lines(rows: Iterable[Iterable[object]]) -> list[str]:
    """A spreadsheet would run a text that starts like a formula, so such a text gets an apostrophe."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(
        [
            f"'{cell}"
            if cell and isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS)
            else cell
            for cell in cells
        ]
        for cells in rows
    )
    return lines


def in_blocks(columns: Sequence[Column], fits: Callable[[Sequence[Column]], bool]) -> list[list[Column]]:
    """The columns in the fewest blocks that fit, evenly. Each block repeats those up to the first text."""
    names = 1 + next(index for index, column in enumerate(columns) if column.is_text)
    leading, others = columns[:names], columns[names:]
    blocks = [list(columns)]
    for count in range(2, len(others) + 1):
        if all(map(fits, blocks)):
            break
        size = math.ceil(len(others) / count)
        blocks = [[*leading, *others[start : start + size]] for start in range(0, len(others), size)]
    return blocks


def _padded_rows(columns: Sequence[Column], least_width: int = 0) -> list[tuple[str, ...]]:
    padded = []
    for column in columns:
        texts = [printable(text) for text in (column.heading, *column.cells)]
        width = max(least_width, *map(display_width, texts))
        gaps = [" " * (width - display_width(text)) for text in texts]
        for index in column.bold:
            texts[1 + index] = TERMINAL_BOLD.format(texts[1 + index])
        padded.append(
            [text + gap if column.is_text else gap + text for text, gap in zip(texts, gaps, strict=True)]
        )
    return list(zip(*padded, strict=True))


def printable(text: str) -> str:
    """Without control characters, by which another user's text could command the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def display_width(text: str) -> int:
    """In a terminal's columns, of which a Chinese character takes two."""
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def text_width(columns: Sequence[Column]) -> int:
    return max(map(display_width, text_lines([replace(column, bold=()) for column in columns])))
