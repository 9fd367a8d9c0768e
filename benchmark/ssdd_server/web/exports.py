"""A board's rows as a file. Each row is written once a revision, and an export only picks and joins."""

import codecs
import csv
import io
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import msgspec

from ssdd_eval.present import latex
from ssdd_eval.present.notation import LATEX
from ssdd_eval.present.tables import Column, metric_columns, ranking_columns

from ..models import Board
from ..services import display
from ..services.caching import cached, lock_for
from ..services.leaderboard import DETAILS, BoardQuery, Row, check_query, every_row, matching_ids
from .boards import citable_title, task_of

FORMULA_STARTS = ("=", "+", "-", "@")
CSV_COLUMNS = ("rank", "id", "method", "owner", "reference", "runs", "created_at", "tied_with_leader")
TIED_MARK = r"\textsuperscript{\dag}"


class Writer(ABC):
    title: str
    content_type: str
    has_every_metric = True  # otherwise it has the page's, which depend on `sizes`

    def __init__(self, board: Board, subset: str, sizes: str) -> None:
        self.board, self.task, self.subset, self.sizes = board, task_of(board), subset, sizes
        self.provenance = {
            "dataset": board.dataset.name,
            "task": board.task,
            "subset": subset,
            "synthetic": board.dataset.synthetic,
            "labels": board.version.label_hash,
            "protocol": board.version.protocol,
        }

    @abstractmethod
    def lines(self, rows: list[Row]) -> list[bytes]:
        """One for each row."""

    @abstractmethod
    def file(self, lines: list[bytes]) -> bytes:
        """The whole file, around some or all of the lines."""


class JsonWriter(Writer):
    title = "JSON"
    content_type = "application/json"

    def lines(self, rows: list[Row]) -> list[bytes]:
        return [msgspec.json.encode(row) for row in rows]

    def file(self, lines: list[bytes]) -> bytes:
        return msgspec.json.encode({**self.provenance, "entries": list(map(msgspec.Raw, lines))})


class CsvWriter(Writer):
    title = "CSV"
    content_type = "text/csv; charset=utf-8"

    def lines(self, rows: list[Row]) -> list[bytes]:
        return [_csv_line(self._cells(row)) for row in rows]

    def file(self, lines: list[bytes]) -> bytes:
        key = self.task.ranking_metric.key
        headings = [*CSV_COLUMNS, *self.task.metrics, f"{key}_low", f"{key}_high", *DETAILS, *self.provenance]
        # Without the byte-order mark, Excel garbles Chinese.
        return b"".join([codecs.BOM_UTF8, _csv_line(headings), *lines])

    def _cells(self, row: Row) -> list[Any]:
        return [
            *(getattr(row, name) for name in CSV_COLUMNS),
            *(row.metrics[key] for key in self.task.metrics),
            *(row.interval or (None, None)),
            *(row.details[name] for name in DETAILS),
            *self.provenance.values(),
        ]


def _csv_line(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(_not_a_formula, cells))
    return text.getvalue().encode()


def _not_a_formula(cell: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell


class LatexWriter(Writer):
    title = "LaTeX"
    content_type = "text/x-tex; charset=utf-8"
    has_every_metric = False

    def lines(self, rows: list[Row]) -> list[bytes]:
        return [line.encode() for line in latex.rows(self._columns(rows))]

    def file(self, lines: list[bytes]) -> bytes:
        body, version = [line.decode() for line in lines], self.board.version
        caption = latex.escape(f"{citable_title(self.board)}, subset {self.subset}, in percent.")
        if edges := display.summary(version).size_edges.get(self.sizes):
            caption += f" Small ships are under {edges[0]} px$^2$, and large ones over {edges[1]} px$^2$."
        caption += f" Labels {version.label_hash[:8]}, protocol {version.protocol}."
        if any(TIED_MARK in line for line in body):
            caption += r" \dag{} A paired bootstrap cannot tell it from the leader."
        return latex.table(caption, self._columns([]), body).encode()

    def _columns(self, rows: list[Row]) -> list[Column]:
        methods = [latex.escape(row.method) + (TIED_MARK if row.tied_with_leader else "") for row in rows]
        values = [row.metrics for row in rows]
        return [
            Column("Rank", [str(row.rank or LATEX.missing) for row in rows]),
            Column("Method", methods, is_text=True),
            *ranking_columns(self.task, values, LATEX),
            *metric_columns(self.task.board_columns[self.sizes], values, LATEX),
        ]


FORMATS: dict[str, type[Writer]] = {"csv": CsvWriter, "json": JsonWriter, "tex": LatexWriter}


def export(board: Board, query: BoardQuery, sizes: str, suffix: str) -> bytes:
    """Every row that the query matches, in its order."""
    check_query(board, query)
    writer = FORMATS[suffix](board, query.subset, sizes)

    def lines_by_id() -> dict[str, bytes]:
        with lock_for("exports"):  # one at a time, since a whole board's rows take much memory
            rows = every_row(board, query.subset)
            return {row.id: line for row, line in zip(rows, writer.lines(rows), strict=True)}

    columns = "all" if writer.has_every_metric else sizes
    lines = cached(board, ("export", suffix, query.subset, columns), lines_by_id)
    return writer.file([lines[id] for id in matching_ids(board, query) if id in lines])
