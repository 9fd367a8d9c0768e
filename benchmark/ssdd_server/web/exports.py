"""A board's rows as a file. Each row is written once a revision, and an export only picks and joins."""

from abc import ABC, abstractmethod
from operator import attrgetter
from typing import Any

import msgspec

from ssdd_eval.metrics import Metric
from ssdd_eval.present.board_table import BoardRow, Cells, board_cells, board_latex
from ssdd_eval.present.notation import TEXT, subset_title
from ssdd_eval.present.table_columns import MEASURED_COSTS
from ssdd_eval.present.tables import BYTE_ORDER_MARK, csv_lines

from ..models import Board
from ..services import display
from ..services.caching import cached, lock_for
from ..services.leaderboard import BoardQuery, check_query, every_row, matching_ids, read_board
from ..services.row_reading import Row
from ..services.runs import DETAILS
from .boards import FILTERS, citable_title, task_of

CSV_COLUMNS = ("rank", "id", "method", "owner", "reference", "runs", "created_at", "tied_with_leader")


class Writer[LineT](ABC):
    title: str
    content_type: str
    has_every_metric = True  # otherwise it has the page's, which depend on `sizes`

    def __init__(self, board: Board, query: BoardQuery, sizes: str) -> None:
        self.board, self.task, self.query, self.sizes = board, task_of(board), query, sizes
        self.provenance = {
            "dataset": board.dataset.name,
            "task": board.task,
            "subset": query.subset,
            "synthetic": board.dataset.synthetic,
            "labels": board.version.label_hash,
            "protocol": board.version.protocol,
        }

    @abstractmethod
    def lines(self, rows: list[Row]) -> list[LineT]:
        """One for each row of the whole board. Of the query, they may depend only on the subset."""

    @abstractmethod
    def file(self, lines: dict[str, LineT]) -> bytes:
        """The whole file, around some or all of the lines. Their keys are the rows' ids."""


class JsonWriter(Writer[bytes]):
    title = "JSON"
    content_type = "application/json"

    def lines(self, rows: list[Row]) -> list[bytes]:
        return [msgspec.json.encode(row) for row in rows]

    def file(self, lines: dict[str, bytes]) -> bytes:
        return msgspec.json.encode({**self.provenance, "entries": list(map(msgspec.Raw, lines.values()))})


class CsvWriter(Writer[bytes]):
    title = "CSV"
    content_type = "text/csv; charset=utf-8"

    def lines(self, rows: list[Row]) -> list[bytes]:
        return [line.encode() for line in csv_lines(map(self._cells, rows))]

    def file(self, lines: dict[str, bytes]) -> bytes:
        key = self.task.ranking_metric.key
        headings = [*CSV_COLUMNS, *self.task.metrics, f"{key}_low", f"{key}_high", *DETAILS, *self.provenance]
        headings += [*(f"{key}_sd" for key in self.task.metrics), "verdict", "run_ids"]
        headings += ["verified", *(cost.key for cost in MEASURED_COSTS.values()), "team", "public_rank"]
        return b"".join([(BYTE_ORDER_MARK + csv_lines([headings])[0]).encode(), *lines.values()])

    def _cells(self, row: Row) -> list[Any]:
        return [
            *attrgetter(*CSV_COLUMNS)(row),
            *map(row.metrics.get, self.task.metrics),
            *(row.interval or (None, None)),
            *map(row.details.get, DETAILS),
            *self.provenance.values(),
            *map(row.sd.get, self.task.metrics),
            row.verdict,
            " ".join(row.run_ids),
            row.verified,
            *(row.cost and row.cost[name] for name in MEASURED_COSTS),
            row.team,
            row.public_rank,
        ]


class LatexWriter(Writer[Cells]):
    title = "LaTeX"
    content_type = "text/x-tex; charset=utf-8"
    has_every_metric = False

    def lines(self, rows: list[Row]) -> list[Cells]:
        shown = [
            BoardRow(
                row.rank,
                f"{row.team}: {row.method}" if row.team else row.method,
                row.owner,
                row.runs,
                row.metrics,
                row.sd,
                row.interval,
                row.tied_with_leader,
                row.cost,
            )
            for row in rows
        ]
        return board_cells(self._metrics, shown)

    def file(self, lines: dict[str, Cells]) -> bytes:
        return board_latex(
            self._metrics,
            list(lines.values()),
            title=f"{citable_title(self.board)}, subset {subset_title(self.query.subset).lower()}",
            provenance=self.provenance,
            size_edges=display.summary(self.board.version).size_edges.get(self.sizes),
            filters=self._filters(),
            absent_leader=self._absent_leader(lines),
        ).encode()

    @property
    def _metrics(self) -> list[Metric]:
        return [self.task.ranking_metric, *self.task.board_columns[self.sizes]]

    def _filters(self) -> str:
        words = [f"the search “{self.query.search}”"] if self.query.search else []
        for name, (_, _, yes, no) in FILTERS.items():
            if (answer := getattr(self.query, name)) is not None:
                words.append(f"“{yes if answer else no}”")
        return ", ".join(words)

    def _absent_leader(self, lines: dict[str, Cells]) -> str:
        board, ranking = self.board, BoardQuery(self.query.subset)
        leader = cached(board, ("leader", ranking), lambda: read_board(board, ranking, page_size=1)).leader
        if leader is None or leader.rank is None or leader.id in lines:
            return ""
        metric = self.task.ranking_metric
        score = TEXT.mean(metric, leader.ranking_value, leader.sd[metric.key])
        return f"{leader.method} by {leader.team or leader.owner} with {TEXT.heading(metric)} {score}"


FORMATS: dict[str, type[Writer]] = {"csv": CsvWriter, "json": JsonWriter, "tex": LatexWriter}


def export(board: Board, query: BoardQuery, sizes: str, suffix: str) -> bytes:
    """Every row that the query matches, in its order."""
    check_query(board, query)
    writer = FORMATS[suffix](board, query, sizes)

    def lines_by_id() -> dict[str, Any]:
        with lock_for("exports"):  # one at a time, since a whole board's rows take much memory
            rows = every_row(board, query.subset)
            return {row.id: line for row, line in zip(rows, writer.lines(rows), strict=True)}

    columns = "all" if writer.has_every_metric else sizes
    lines = cached(board, ("export", suffix, query.subset, columns), lines_by_id)
    return writer.file({id: lines[id] for id in matching_ids(board, query) if id in lines})
