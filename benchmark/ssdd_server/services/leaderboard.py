"""The board query behind the leaderboard page, its exports and the API."""

import sys
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from django.db.models import F, OrderBy, Q, QuerySet

from ssdd_eval.statistics.differences import Estimate, paired_difference

from ..errors import Invalid
from ..models import DETAIL_FIELDS, SCORE_METRICS, Board, Score
from .caching import cached
from .results import resampled_ap
from .search import fold, having_words, words_of

PAGE_SIZE = 50
SORTS = {
    **{metric: F(metric) for metric in SCORE_METRICS},
    "method": F("submission__method"),
    "runs": F("runs"),
    "date": F("submission__created_at"),
}
SEARCHED = ("method", "authors", "affiliation", "backbone", "owner__username")
FLAGS = ("pretrained", "extra_data", "tta")
DETAILS = tuple(name for name in DETAIL_FIELDS if name not in ("method", "description"))
# Keeps an export's memory flat, and its queries within SQLite's limit on parameters.
ROWS_AT_ONCE = 500

Stored = dict[str, Any]
T = TypeVar("T")


@dataclass(frozen=True)
class BoardQuery:
    subset: str = "all"
    sort: str = "AP"
    reverse: bool = False  # the usual order is A to Z for names, and highest or newest first otherwise
    search: str = ""
    pretrained: bool | None = None
    extra_data: bool | None = None
    tta: bool | None = None
    code: bool | None = None

    @property
    def descending(self) -> bool:
        return (self.sort == "method") == self.reverse


@dataclass(frozen=True)
class Row:
    rank: int | None  # by AP on the whole board, whatever the search and order; None without an AP
    id: str
    method: str
    owner: str
    reference: bool
    runs: int
    created_at: datetime
    tied_with_leader: bool  # the paired test cannot tell them apart; False for the leader itself
    metrics: dict[str, Any]
    details: dict[str, Any]


@dataclass(frozen=True)
class BoardPage:
    rows: list[Row]
    total: int  # rows that match the query, on all pages
    leader: Row | None


def read_board(board: Board, query: BoardQuery, page: int = 1, page_size: int = PAGE_SIZE) -> BoardPage:
    """One page of a board's public rows. Raises Invalid for a query that the board cannot answer."""
    check(board, query)
    if page < 1 or page_size < 1:
        raise Invalid("Pages and their sizes count from 1.")
    start = (page - 1) * page_size
    return cached(board, ("rows", query, page, page_size), lambda: _read(board, query, start, page_size))


def every_row(board: Board, subset: str) -> list[Row]:
    return _read(board, BoardQuery(subset), 0, sys.maxsize).rows


def check(board: Board, query: BoardQuery) -> None:
    if query.subset not in board.version.subsets:
        raise Invalid(f"There is no such subset. This board has {', '.join(board.version.subsets)}.")
    if query.sort not in SORTS:
        raise Invalid(f"There is no such column. Sort by one of {', '.join(SORTS)}.")
    words_of(query.search)


def matching_ids(board: Board, query: BoardQuery) -> QuerySet[Score, str] | list[str]:
    """The ids of the entries that match, in order. A list only where the database cannot do it all."""
    scores = Score.objects.on_board(board, query.subset).filter(_conditions(query))
    ids = _ids_in_order(scores, query)
    words = words_of(query.search)
    if not words and query.sort != "method":
        return ids
    # The method comes first in each text, so that it decides their order.
    rows = ids.values_list("submission", *(f"submission__{name}" for name in SEARCHED))
    texts = having_words({row[0]: fold("\n".join(row[1:])) for row in rows}, words)
    if query.sort == "method":
        return sorted(texts, key=lambda id: texts[id], reverse=query.descending)
    return list(texts)


def _read(board: Board, query: BoardQuery, start: int, count: int) -> BoardPage:
    public = Score.objects.on_board(board, query.subset)
    matching = matching_ids(board, query)
    total = len(matching) if isinstance(matching, list) else matching.count()
    if start >= total:
        return BoardPage([], total, None)
    # Sorting ids alone, and then fetching the page's rows, keeps wide rows out of the sort.
    ids = list(matching[start : min(start + count, total)])
    first = list(_ids_in_order(public, BoardQuery())[:1])
    stored = {
        row["submission"]: row
        for part in _parts(first + ids)
        for row in _fetch(board, query.subset, part)
        if row["runs"]
    }
    if not first or first[0] not in stored:  # emptied between two queries
        return BoardPage([], 0, None)
    leader, shown = stored[first[0]], [stored[id] for id in ids if id in stored]

    lowest = min((row["AP"] for row in shown if row["AP"] is not None), default=1)
    ahead = sorted(filter(None, public.filter(AP__gt=lowest).values_list("AP", flat=True)))
    tied = {pk for part in _parts(shown) for pk in _tied(part, leader, query.subset)}
    return BoardPage([_row(row, ahead, row["pk"] in tied) for row in shown], total, _row(leader, [], False))


def _conditions(query: BoardQuery) -> Q:
    conditions = Q(
        **{f"submission__{flag}": value for flag in FLAGS if (value := getattr(query, flag)) is not None}
    )
    if query.code is not None:
        conditions &= ~Q(submission__code_url="") if query.code else Q(submission__code_url="")
    return conditions


def _ids_in_order(scores: QuerySet[Score], query: BoardQuery) -> QuerySet[Score, str]:
    if query.sort == "AP":
        # Every row of a subset has an AP or none has, and NULLS LAST would keep PostgreSQL off the index.
        ordered = scores.order_by("-AP" if query.descending else "AP", "submission__created_at", "pk")
    else:
        # Ties fall by the row alone: joining for the entry's date would triple the time.
        ordered = scores.order_by(OrderBy(SORTS[query.sort], query.descending, nulls_last=True), "pk")
    return ordered.values_list("submission", flat=True)


def _parts(items: list[T]) -> list[list[T]]:
    return [items[start : start + ROWS_AT_ONCE] for start in range(0, len(items), ROWS_AT_ONCE)]


def _fetch(board: Board, subset: str, ids: list[str]) -> Iterable[Stored]:
    own = ("method", "reference", "created_at", *DETAILS)
    return Score.objects.filter(submission__in=ids, version=board.version_id, subset=subset).values(
        *("pk", "submission", "evaluation", "runs", "AP_low", "AP_high", *SCORE_METRICS),
        owner=F("submission__owner__username"),
        **{name: F(f"submission__{name}") for name in own},
    )


def _tied(rows: list[Stored], leader: Stored, subset: str) -> Iterator[int]:
    samples = resampled_ap([row["evaluation"] for row in (leader, *rows)], subset)
    for row in rows:
        if row is not leader and row["evaluation"] in samples and leader["evaluation"] in samples:
            gap = paired_difference(
                *(Estimate(one["AP"], samples[one["evaluation"]]) for one in (leader, row))
            )
            if gap.interval and not gap.significant:
                yield row["pk"]


def _row(stored: Stored, ahead: list[float], tied: bool) -> Row:
    interval = None if stored["AP_low"] is None else [stored["AP_low"], stored["AP_high"]]
    return Row(
        rank=None if stored["AP"] is None else 1 + len(ahead) - bisect_right(ahead, stored["AP"]),
        id=stored["submission"],
        tied_with_leader=tied,
        metrics={**{name: stored[name] for name in SCORE_METRICS}, "AP_ci": interval},
        details={name: stored[name] for name in DETAILS},
        **{name: stored[name] for name in ("method", "owner", "reference", "runs", "created_at")},
    )
