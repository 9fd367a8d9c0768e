"""A board's rows as a file."""

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from ..models import SCORE_METRICS, Board
from . import latex, names
from .boards import DETAILS, Row

FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Table:
    board: Board
    subset: str
    sizes: str
    rows: list[Row]

    def provenance(self) -> dict[str, Any]:
        return {
            "dataset": self.board.dataset.name,
            "task": self.board.task,
            "subset": self.subset,
            "synthetic": self.board.dataset.synthetic,
            "labels": self.board.version.label_hash,
            "protocol": self.board.version.protocol,
        }


def as_json(table: Table) -> bytes:
    return msgspec.json.encode({**table.provenance(), "entries": table.rows})


def as_csv(table: Table) -> bytes:
    own = ("rank", "id", "method", "owner", "reference", "runs", "created_at", "tied_with_leader")
    provenance = table.provenance()
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*own, *SCORE_METRICS, "AP_low", "AP_high", *DETAILS, *provenance])
    for row in table.rows:
        cells = [
            *(getattr(row, name) for name in own),
            *(row.metrics[name] for name in SCORE_METRICS),
            *(row.metrics["AP_ci"] or (None, None)),
            *(row.details[name] for name in DETAILS),
            *provenance.values(),
        ]
        writer.writerow(map(_inert, cells))
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles Chinese


def _inert(cell: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell


def as_latex(table: Table) -> bytes:
    board = table.board
    metrics = names.board_metrics(board.task, table.sizes)
    caption = latex.escape(
        f"{names.citable_title(board)}, subset {table.subset}, {table.sizes.upper()} sizes, in percent. "
        f"Labels {board.version.label_hash[:8]}, protocol {board.version.protocol}."
    )
    if any(row.tied_with_leader for row in table.rows):
        caption += r" \dag{} A paired bootstrap cannot tell it from the leader."
    rows = (
        latex.row(
            [
                str(row.rank or "--"),
                latex.escape(row.method) + r"\textsuperscript{\dag}" * row.tied_with_leader,
                latex.number(row.metrics["AP"]),
                latex.interval(row.metrics["AP_ci"]),
                *(latex.number(row.metrics[name]) for name in metrics),
            ]
        )
        for row in table.rows
    )
    headings = ["Rank", "Method", "AP", r"95\% interval", *map(latex.heading, metrics)]
    return latex.table(caption, "rl" + "r" * (len(headings) - 2), headings, rows).encode()


FORMATS: dict[str, tuple[Callable[[Table], bytes], str]] = {
    "csv": (as_csv, "text/csv; charset=utf-8"),
    "json": (as_json, "application/json"),
    "tex": (as_latex, "text/x-tex; charset=utf-8"),
}
