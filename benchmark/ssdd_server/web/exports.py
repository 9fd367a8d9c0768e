"""A board's rows as a file. Each row is written once a revision, and an export only picks and joins."""

import codecs
import csv
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import msgspec

from ..models import SCORE_METRICS, Board
from ..services.caching import cached
from ..services.leaderboard import DETAILS, BoardQuery, Row, check, every_row, matching_ids
from ..services.turns import turn
from . import latex, names

FORMULA_STARTS = ("=", "+", "-", "@")
CSV_COLUMNS = ("rank", "id", "method", "owner", "reference", "runs", "created_at", "tied_with_leader")
TIED_MARK = r"\textsuperscript{\dag}"


@dataclass(frozen=True)
class Table:
    board: Board
    subset: str
    sizes: str

    @property
    def metrics(self) -> tuple[str, ...]:
        return names.board_metrics(self.board.task, self.sizes)

    def provenance(self) -> dict[str, Any]:
        return {
            "dataset": self.board.dataset.name,
            "task": self.board.task,
            "subset": self.subset,
            "synthetic": self.board.dataset.synthetic,
            "labels": self.board.version.label_hash,
            "protocol": self.board.version.protocol,
        }


def _json_line(table: Table, row: Row) -> bytes:
    return msgspec.json.encode(row)


def _json_file(table: Table, lines: list[bytes]) -> bytes:
    return msgspec.json.encode({**table.provenance(), "entries": list(map(msgspec.Raw, lines))})


def _csv_line(table: Table, row: Row) -> bytes:
    return _as_csv(
        [
            *(getattr(row, name) for name in CSV_COLUMNS),
            *(row.metrics[name] for name in SCORE_METRICS),
            *(row.metrics["AP_ci"] or (None, None)),
            *(row.details[name] for name in DETAILS),
            *table.provenance().values(),
        ]
    )


def _csv_file(table: Table, lines: list[bytes]) -> bytes:
    headings = _as_csv([*CSV_COLUMNS, *SCORE_METRICS, "AP_low", "AP_high", *DETAILS, *table.provenance()])
    return b"".join([codecs.BOM_UTF8, headings, *lines])  # without the mark, Excel garbles Chinese


def _as_csv(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(map(_inert, cells))
    return text.getvalue().encode()


def _inert(cell: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell


def _latex_line(table: Table, row: Row) -> bytes:
    cells = [
        str(row.rank or "--"),
        latex.escape(row.method) + (TIED_MARK if row.tied_with_leader else ""),
        latex.number(row.metrics["AP"]),
        latex.interval(row.metrics["AP_ci"]),
        *(latex.number(row.metrics[name]) for name in table.metrics),
    ]
    return latex.row(cells).encode()


def _latex_file(table: Table, lines: list[bytes]) -> bytes:
    board, rows = table.board, [line.decode() for line in lines]
    caption = latex.escape(
        f"{names.citable_title(board)}, subset {table.subset}, {table.sizes.upper()} sizes, in percent. "
        f"Labels {board.version.label_hash[:8]}, protocol {board.version.protocol}."
    )
    if any(TIED_MARK in row for row in rows):
        caption += r" \dag{} A paired bootstrap cannot tell it from the leader."
    headings = ["Rank", "Method", "AP", r"95\% interval", *map(latex.heading, table.metrics)]
    return latex.table(caption, "rl" + "r" * (len(headings) - 2), headings, rows).encode()


@dataclass(frozen=True)
class Format:
    content_type: str
    line: Callable[[Table, Row], bytes]
    file: Callable[[Table, list[bytes]], bytes]


FORMATS = {
    "csv": Format("text/csv; charset=utf-8", _csv_line, _csv_file),
    "json": Format("application/json", _json_line, _json_file),
    "tex": Format("text/x-tex; charset=utf-8", _latex_line, _latex_file),
}


def export(board: Board, query: BoardQuery, sizes: str, suffix: str) -> bytes:
    """Every row that the query matches, in its order."""
    check(board, query)
    table, form = Table(board, query.subset, sizes), FORMATS[suffix]

    def write_lines() -> dict[str, bytes]:
        with turn("exports"):  # one at a time, since a whole board's rows take much memory
            return {row.id: form.line(table, row) for row in every_row(board, query.subset)}

    columns = sizes if suffix == "tex" else "all"
    lines = cached(board, ("export", suffix, query.subset, columns), write_lines)
    return form.file(table, [lines[id] for id in matching_ids(board, query) if id in lines])
