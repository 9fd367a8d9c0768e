"""Searches, orders and pages a board, for its page, its exports and the API."""

import sys
from dataclasses import dataclass

from django.db.models import F, OrderBy, Q, QuerySet

from ssdd_eval import TASKS

from ..errors import Invalid
from ..models import Board, BoardMethod, BoardRow
from ..models.rows import COSTS, VERIFIED, packed_metric
from .batches import in_batches
from .row_reading import Row, read_rows
from .runs import FLAGS
from .search import words_of

PAGE_SIZE = 50
MAX_READINGS = 3
OTHER_SORTS = ("method", "runs", "date", *COSTS)  # besides the metrics


@dataclass(frozen=True)
class BoardQuery:
    subset: str = "all"
    sort: str = ""  # by default the ranking metric
    reverse: bool = False  # the usual order is best first, newest first, or A to Z
    search: str = ""
    pretrained: bool | None = None
    extra_data: bool | None = None
    tta: bool | None = None
    code: bool | None = None
    verified: bool | None = None

    def is_descending(self, board: Board) -> bool:
        metric = TASKS[board.task].metrics.get(self.sort)
        usually_ascends = self.sort in ("method", *COSTS) or (metric is not None and metric.better == "lower")
        return self.reverse if usually_ascends else not self.reverse

    def is_ranking(self, board: Board) -> bool:
        """Whether it gives all rows, the best first."""
        return self in (BoardQuery(self.subset), BoardQuery(self.subset, board.ranking_metric.key))


@dataclass(frozen=True)
class BoardPage:
    rows: list[Row]
    total: int  # rows that match the query, on all pages
    leader: Row | None


def read_board(board: Board, query: BoardQuery, page: int = 1, page_size: int = PAGE_SIZE) -> BoardPage:
    """One page of a board's rows. Raises Invalid for a query that the board cannot answer.

    It is not cached: each caller keeps what it makes of the page.
    """
    check_query(board, query)
    if page < 1 or page_size < 1:
        raise Invalid("Pages and their sizes count from 1.")
    return _read(board, query, (page - 1) * page_size, page_size)


def every_row(board: Board, subset: str) -> list[Row]:
    return _read(board, BoardQuery(subset), 0, sys.maxsize).rows


def check_query(board: Board, query: BoardQuery) -> None:
    if query.subset not in board.version.subsets:
        raise Invalid(f"There is no such subset. This board has {', '.join(board.version.subsets)}.")
    columns = [*board.metric_keys, *OTHER_SORTS]
    if query.sort and query.sort not in columns:
        raise Invalid(f"There is no such column. Sort by one of {', '.join(columns)}.")
    words_of(query.search)


def matching_ids(board: Board, query: BoardQuery) -> QuerySet[BoardRow, str] | list[str]:
    """The entry ids of the rows that match, in order. A list where Python must order them."""
    rows = BoardRow.objects.on_board(board, query.subset, *_filters(query))
    ids = rows.order_by(*_order(board, query)).values_list("submission", flat=True)
    if query.sort != "method":
        return ids
    # The method comes first in each text, so that it decides their order.
    texts = dict(ids.values_list("submission", "method__searched"))
    return sorted(texts, key=lambda id: texts[id], reverse=query.is_descending(board))


def best_ids(board: Board, subset: str, count: int) -> list[str]:
    return list(matching_ids(board, BoardQuery(subset))[:count])


def _filters(query: BoardQuery) -> list[Q]:
    filters = [Q(**{f"method__{lookup}": value}) for lookup, value in _asked_of_methods(query)]
    if query.verified is not None:
        filters.append(VERIFIED if query.verified else ~VERIFIED)
    return filters


def _asked_of_methods(query: BoardQuery) -> list[tuple[str, object]]:
    """Each lookup of a `BoardMethod`, with its value."""
    flags = {flag: getattr(query, flag) for flag in FLAGS} | {"has_code": query.code}
    asked: list[tuple[str, object]] = [(name, wanted) for name, wanted in flags.items() if wanted is not None]
    return asked + [("searched__contains", word) for word in words_of(query.search)]


def _count(board: Board, query: BoardQuery) -> int:
    """A method has one row on each subset, and methods are counted sooner. Only rows know their costs."""
    if query.verified is not None:
        return BoardRow.objects.on_board(board, query.subset, *_filters(query)).count()
    return BoardMethod.objects.filter(Q(*_asked_of_methods(query)), version=board.version_id).count()


def _order(board: Board, query: BoardQuery) -> list[OrderBy | str]:
    """Of rows that tie, the earlier entry comes first."""
    descending = query.is_descending(board)
    first: OrderBy | str
    if query.sort in ("", board.ranking_metric.key):
        # All rows of a subset have this value, or none has. NULLS LAST would keep PostgreSQL off the index.
        first = "-ranking_value" if descending else "ranking_value"
    elif query.sort in board.metric_keys:
        first = OrderBy(packed_metric(board, query.sort), descending, nulls_last=True)
    elif query.sort in COSTS:
        first = OrderBy(F(query.sort), descending, nulls_last=True)
    elif query.sort == "runs":
        first = OrderBy(F("runs"), descending)
    else:  # by date, or by method, which `matching_ids` orders
        first = OrderBy(F("submitted_at"), descending and query.sort == "date")
    return [first, "submitted_at", "submission_id"]


def _read(board: Board, query: BoardQuery, start: int, count: int) -> BoardPage:
    """A row gets another id with each new run. If it does so meanwhile, the page is read again."""
    for _ in range(MAX_READINGS):
        # Sorting ids alone, and then fetching the page's rows, keeps wide rows out of the sort.
        ids = list(matching_ids(board, query)[start : start + count])
        total = start + len(ids)
        if len(ids) == count or (start and not ids):  # it is not the last page
            total = _count(board, query)
        if not ids:
            return BoardPage([], total, None)
        starts_with_leader = start == 0 and query.is_ranking(board)
        leader_ids = ids[:1] if starts_with_leader else best_ids(board, query.subset, 1)
        rows: dict[str, Row] = {}
        for batch in in_batches(ids if leader_ids else []):
            are_the_best = starts_with_leader and batch[0] == ids[0]
            rows |= read_rows(board, query.subset, leader_ids[0], batch, are_the_best=are_the_best).rows
        if all(id in rows for id in ids):
            break
    if not rows:
        return BoardPage([], 0, None)
    return BoardPage([rows[id] for id in ids if id in rows], total, rows[leader_ids[0]])
