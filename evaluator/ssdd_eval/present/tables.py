"""Tables as columns of written cells, and those columns as lines of text. latex.py sets the same columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import east_asian_width

from ..metrics import Metric
from ..tasks import TASKS, Task
from .notation import TERMINAL, Notation

TERMINAL_WIDTH = 80
Values = Mapping[str, Any]  # one subset of a report, by the metrics' keys


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    is_text: bool = False  # text stands at the left of its column, and numbers at the right


def metric_columns(
    metrics: Iterable[Metric], rows: Sequence[Values], notation: Notation = TERMINAL
) -> list[Column]:
    """A row may lack a metric, if it was scored before that metric was added."""
    return [
        Column(notation.heading(metric), [notation.value(metric, row.get(metric.key)) for row in rows])
        for metric in metrics
    ]


def ranking_columns(task: Task, rows: Sequence[Values], notation: Notation = TERMINAL) -> list[Column]:
    """The task's ranking metric, and its interval."""
    metric = task.ranking_metric
    intervals = [notation.interval(metric, row.get(metric.interval_key)) for row in rows]
    return [*metric_columns([metric], rows, notation), Column(notation.interval_heading, intervals)]


def report_tables(report: Mapping[str, Any]) -> list[list[Column]]:
    """All of `Report.to_dict()`, with a row for each subset, in tables that fit a terminal."""
    task = TASKS[report["task"]]
    subsets = Column("subset", list(report["subsets"]), is_text=True)
    rows = list(report["subsets"].values())
    tables = []
    table = [subsets, *ranking_columns(task, rows)]
    for metric_table in task.metric_tables:
        for group in metric_table.groups:
            columns = metric_columns(group.metrics, rows)
            if _width([*table, *columns]) > TERMINAL_WIDTH:
                tables.append(table)
                table = [subsets]
            table += columns
        tables.append(table)
        table = [subsets]
    for count in task.counts:
        table.append(Column(count.key, [f"{report['errors'][name][count.key]:,}" for name in subsets.cells]))
    return [table for table in (*tables, table) if len(table) > 1]


def comparison_table(comparison: Mapping[str, Any]) -> list[Column]:
    """`Comparison.to_dict()`, with a row for each subset."""
    metric = TASKS[comparison["task"]].ranking_metric
    rows = list(comparison["subsets"].values())
    intervals = [TERMINAL.difference_interval(metric, row["difference_ci"]) for row in rows]
    return [
        Column("subset", list(comparison["subsets"]), is_text=True),
        Column(f"{metric.key} of A", [TERMINAL.value(metric, row[f"{metric.key}_a"]) for row in rows]),
        Column(f"{metric.key} of B", [TERMINAL.value(metric, row[f"{metric.key}_b"]) for row in rows]),
        Column("A - B", [TERMINAL.difference(metric, row["difference"]) for row in rows]),
        Column(TERMINAL.interval_heading, intervals),
        Column("verdict", [_verdict(row) for row in rows], is_text=True),
    ]


def _verdict(row: Values) -> str:
    if not row["significant"]:
        return "cannot tell"
    return "A is better" if row["difference_ci"][0] > 0 else "B is better"


def text_lines(columns: Sequence[Column]) -> list[str]:
    """The line of headings, and then a line for each row."""
    padded = []
    for column in columns:
        texts = [printable(text) for text in (column.heading, *column.cells)]
        width = max(map(display_width, texts))
        gaps = [" " * (width - display_width(text)) for text in texts]
        padded.append(
            [text + gap if column.is_text else gap + text for text, gap in zip(texts, gaps, strict=True)]
        )
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def printable(text: str) -> str:
    """Without control characters, by which another user's text could command the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def display_width(text: str) -> int:
    """In a terminal's columns, of which a Chinese character takes two."""
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def _width(columns: Sequence[Column]) -> int:
    return max(map(display_width, text_lines(columns)))
