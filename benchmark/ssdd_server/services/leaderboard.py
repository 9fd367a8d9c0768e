"""Reads a board for its page, its exports and the API, and tests whether two scores differ."""

import sys
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import F, OrderBy, Q, QuerySet

from ssdd_eval import TASKS
from ssdd_eval.arrays import Floats
from ssdd_eval.statistics.differences import Difference, Estimate, paired_difference

from ..errors import Invalid
from ..models import DETAIL_FIELDS, Board, BoardRow, Evaluation, Resamples, Score, Submission
from ..models.rows import packed_metric, unpack
from .caching import cached
from .rows import in_batches, rank
from .search import fold, having_words, words_of

PAGE_SIZE = 50
OTHER_SORTS = ("method", "runs", "date")  # besides the metrics
SEARCHED = ("method", "authors", "affiliation", "backbone", "owner__username")
FLAGS = ("pretrained", "extra_data", "tta")
DETAILS = tuple(name for name in DETAIL_FIELDS if name not in ("method", "description"))

StoredRow = dict[str, Any]  # a BoardRow's fields, with some of its entry's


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

    def is_descending(self, board: Board) -> bool:
        metric = TASKS[board.task].metrics.get(self.sort)
        usually_ascends = self.sort == "method" or (metric is not None and metric.better == "lower")
        return self.reverse if usually_ascends else not self.reverse


@dataclass(frozen=True)
class Row:
    rank: int | None  # on the whole board, whatever the search and order; None if the subset has no ship
    id: str
    method: str
    owner: str
    reference: bool
    runs: int
    created_at: datetime
    tied_with_leader: bool  # the paired test cannot tell them apart; False for the leader itself
    ranking_value: float | None
    interval: list[float] | None
    metrics: dict[str, Any]
    details: dict[str, Any]


@dataclass(frozen=True)
class BoardPage:
    rows: list[Row]
    total: int  # rows that match the query, on all pages
    leader: Row | None


def read_board(board: Board, query: BoardQuery, page: int = 1, page_size: int = PAGE_SIZE) -> BoardPage:
    """One page of a board's rows. Raises Invalid for a query that the board cannot answer."""
    check_query(board, query)
    if page < 1 or page_size < 1:
        raise Invalid("Pages and their sizes count from 1.")
    start = (page - 1) * page_size
    return cached(board, ("rows", query, page, page_size), lambda: _read(board, query, start, page_size))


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
    """The entry ids of the rows that match, in order. A list only where the database cannot do it all."""
    rows = BoardRow.objects.on_board(board, query.subset).filter(_filters(query))
    ids = rows.order_by(*_order(board, query)).values_list("submission", flat=True)
    words = words_of(query.search)
    if not words and query.sort != "method":
        return ids
    # The method comes first in each text, so that it decides their order.
    searched = ids.values_list("submission", *(f"submission__{name}" for name in SEARCHED))
    texts = having_words({row[0]: fold("\n".join(row[1:])) for row in searched}, words)
    if query.sort == "method":
        return sorted(texts, key=lambda id: texts[id], reverse=query.is_descending(board))
    return list(texts)


def best_rival(entry: Submission) -> Submission | None:
    """The entry of the best row but this entry's own. None if its score is not on the board's version."""
    if entry.evaluation is None or entry.evaluation.version_id != entry.board.version_id:
        return None

    def read_best_two() -> list[Submission]:
        ids = list(matching_ids(entry.board, BoardQuery())[:2])
        best = Submission.objects.listed().filter(pk__in=ids, evaluation__version=entry.board.version_id)
        return sorted(best.select_related("owner", "evaluation"), key=lambda other: ids.index(other.pk))

    best_two = cached(entry.board, ("best two",), read_best_two)
    return next((other for other in best_two if other != entry), None)


def differences(a: Evaluation, b: Evaluation, subsets: list[str]) -> dict[str, Difference]:
    """A's ranking metric minus B's, by subset. Both must be scored, on the same label version."""
    key = TASKS[a.version.task].ranking_metric.key
    of_both = Q(evaluation__in=[a.pk, b.pk], subset__in=subsets)
    scores = Score.objects.filter(of_both).values_list("evaluation", "subset", "metrics")
    values = {(pk, subset): metrics[key] for pk, subset, metrics in scores}
    resampled = _resampled(of_both)

    def estimate(evaluation: Evaluation, subset: str) -> Estimate:
        where = evaluation.pk, subset
        if where not in values or where not in resampled:  # its entry has just been deleted
            return Estimate(None, np.empty(0))
        return Estimate(values[where], resampled[where])

    return {subset: paired_difference(estimate(a, subset), estimate(b, subset)) for subset in subsets}


def _filters(query: BoardQuery) -> Q:
    filters = Q()
    for flag in FLAGS:
        if (wanted := getattr(query, flag)) is not None:
            filters &= Q(**{f"submission__{flag}": wanted})
    if query.code is not None:
        without_code = Q(submission__code_url="")
        filters &= ~without_code if query.code else without_code
    return filters


def _order(board: Board, query: BoardQuery) -> list[OrderBy | str]:
    """Of rows that tie, the earlier one comes first."""
    descending = query.is_descending(board)
    if query.sort in ("", board.ranking_metric.key):
        # All rows of a subset have this value, or none has. NULLS LAST would keep PostgreSQL off the index.
        return [OrderBy(F("ranking_value"), descending), "submitted_at", "submission_id"]
    if query.sort in board.metric_keys:
        return [OrderBy(packed_metric(board, query.sort), descending, nulls_last=True), "evaluation_id"]
    if query.sort == "runs":
        return [OrderBy(F("runs"), descending), "evaluation_id"]
    if query.sort == "date":
        return [OrderBy(F("submitted_at"), descending), "evaluation_id"]
    return _order(board, BoardQuery())  # the quickest, since `matching_ids` orders the names itself


def _read(board: Board, query: BoardQuery, start: int, count: int) -> BoardPage:
    matching = matching_ids(board, query)
    total = len(matching) if isinstance(matching, list) else matching.count()
    if start >= total:
        return BoardPage([], total, None)
    # Sorting ids alone, and then fetching the page's rows, keeps wide rows out of the sort.
    ids = list(matching[start : min(start + count, total)])
    leader_ids = list(matching_ids(board, BoardQuery(query.subset))[:1])
    stored = _fetch(board, query.subset, leader_ids + ids)
    if not leader_ids or leader_ids[0] not in stored:  # the board changed between two queries
        return BoardPage([], 0, None)
    leader, shown = stored[leader_ids[0]], [stored[id] for id in ids if id in stored]

    ranks = rank(board, query.subset, [row["ranking_value"] for row in shown])
    leader_rank = None if leader["ranking_value"] is None else 1
    tied = _tied_with(leader, shown, query.subset)
    rows = [
        _as_row(board, row, row_rank, row["submission"] in tied)
        for row, row_rank in zip(shown, ranks, strict=True)
    ]
    return BoardPage(rows, total, _as_row(board, leader, leader_rank, False))


def _fetch(board: Board, subset: str, ids: list[str]) -> dict[str, StoredRow]:
    rows = BoardRow.objects.on_board(board, subset).values(
        *("submission", "evaluation", "runs", "submitted_at"),
        *("ranking_value", "interval_low", "interval_high", "packed_metrics"),
        owner=F("submission__owner__username"),
        **{name: F(f"submission__{name}") for name in ("method", "reference", *DETAILS)},
    )
    return {row["submission"]: row for batch in in_batches(ids) for row in rows.filter(submission__in=batch)}


def _tied_with(leader: StoredRow, rows: list[StoredRow], subset: str) -> set[str]:
    """The entry ids of the other rows that the paired test cannot tell from the leader."""
    tied = set()
    for batch in in_batches([row for row in rows if row is not leader]):
        evaluations = [row["evaluation"] for row in (leader, *batch)]
        stored = _resampled(Q(evaluation__in=evaluations, subset=subset))
        resampled = {pk: values for (pk, _), values in stored.items()}
        if leader["evaluation"] not in resampled:  # its entry has just been deleted
            break
        best = Estimate(leader["ranking_value"], resampled[leader["evaluation"]])
        for row in batch:
            if row["evaluation"] in resampled:
                gap = paired_difference(best, Estimate(row["ranking_value"], resampled[row["evaluation"]]))
                if gap.interval and not gap.significant:
                    tied.add(row["submission"])
    return tied


def _resampled(condition: Q) -> dict[tuple[int, str], Floats]:
    """By evaluation and subset."""
    stored = Resamples.objects.filter(condition).values_list("evaluation", "subset", "values")
    return {(pk, subset): np.frombuffer(values, Resamples.VALUE_TYPE) for pk, subset, values in stored}


def _as_row(board: Board, stored: StoredRow, rank: int | None, tied: bool) -> Row:
    interval = None if stored["interval_low"] is None else [stored["interval_low"], stored["interval_high"]]
    metrics: dict[str, Any] = dict(zip(board.metric_keys, unpack(stored["packed_metrics"]), strict=True))
    metrics[board.ranking_metric.interval_key] = interval
    return Row(
        rank=rank,
        id=stored["submission"],
        method=stored["method"],
        owner=stored["owner"],
        reference=stored["reference"],
        runs=stored["runs"],
        created_at=stored["submitted_at"],
        tied_with_leader=tied,
        ranking_value=stored["ranking_value"],
        interval=interval,
        metrics=metrics,
        details={name: stored[name] for name in DETAILS},
    )
