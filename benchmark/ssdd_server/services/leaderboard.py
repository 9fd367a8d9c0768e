"""Reads a board for its page, its exports and the API, and tests whether two rows differ."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from django.db.models import F, OrderBy, Q, QuerySet

from ssdd_eval import TASKS
from ssdd_eval.statistics.differences import Difference, paired_difference
from ssdd_eval.statistics.estimates import Estimate

from ..errors import Invalid
from ..models import Board, BoardMethod, BoardRow, RunTotals, Status, Submission
from ..models.rows import COSTS, VERIFIED, packed_metric, unpack
from . import estimates, protocols, runs
from .batches import in_batches
from .caching import cached
from .rows import rank
from .runs import DETAILS, FLAGS
from .search import fold, having_words, words_of

PAGE_SIZE = 50
MAX_READINGS = 3
OTHER_SORTS = ("method", "runs", "date", *COSTS)  # besides the metrics
CHANGED = Difference(None, why_untested="The board has just changed.")

StoredRow = dict[str, Any]  # a BoardRow's fields, with some of its method's
# Against the leader: "level" if the paired test cannot tell them apart, "untested" if it gives no verdict.
Verdict = Literal["leader", "level", "behind", "untested"]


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


@dataclass(frozen=True)
class Row:
    rank: int | None  # on the whole board, whatever the search and order; None if the subset has no ship
    id: str  # of its newest run
    method: str
    owner: str
    reference: bool
    runs: int
    run_ids: list[str]  # the newest first
    created_at: datetime  # of its newest run
    verdict: Verdict
    tied_with_leader: bool  # whether the verdict is "level"
    ranking_value: float | None
    interval: list[float] | None
    metrics: dict[str, Any]  # the means over its runs
    sd: dict[str, float | None]  # between its runs
    details: dict[str, Any]
    verified: bool = False  # whether the site ran the model of each run
    cost: dict[str, float] | None = None  # measured, if it is verified
    team: str | None = None  # in a challenge
    public_rank: int | None = None  # on a final board: its team's rank on the public one


@dataclass(frozen=True)
class BoardPage:
    rows: list[Row]
    total: int  # rows that match the query, on all pages
    leader: Row | None


@dataclass(frozen=True)
class Standing:
    """An entry's row, or the entry alone if it is in none, against the best row of another method."""

    row: Row | None
    rival: Row
    difference: Difference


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
    searched = ids.values_list(
        "submission", "method__searched", "method__owner__username", "method__team__name"
    )
    texts = having_words(
        {id: f"{text}\n{fold(owner)}\n{fold(team or '')}" for id, text, owner, team in searched}, words
    )
    if query.sort == "method":
        return sorted(texts, key=lambda id: texts[id], reverse=query.is_descending(board))
    return list(texts)


def rows_of(entries: Iterable[Submission]) -> dict[str, Row]:
    """By entry id, on all images: the row that each of these entries counts in, if there is one."""
    entries = list(entries)
    found: dict[str, Row] = {}
    for board in {entry.board for entry in entries}:
        listed = runs.on_board(board, board.submissions.filter(pk__in=[entry.pk for entry in entries]))
        keys = {one[0]: one[1:] for one in listed.values_list("pk", "owner", "method", "team")}
        methods = BoardMethod.objects.filter(
            version=board.version_id,
            owner__in={owner for owner, _, _ in keys.values()},
            name__in={name for _, name, _ in keys.values()},
        )
        row_ids = {one[1:]: one[0] for one in methods.values_list("submission", "owner", "name", "team")}
        rows = {row.id: row for row in _with_leader(board, "all", list(row_ids.values()))[0]}
        found |= {pk: rows[id] for pk, key in keys.items() if (id := row_ids.get(key)) in rows}
    return found


def standing(entry: Submission, row: Row | None) -> Standing | None:
    """None if the entry has no score that can stand on its board, or the board has no other method.

    `row` is the entry's, from `rows_of`.
    """
    board, evaluation = entry.board, entry.evaluation
    if evaluation is None or evaluation.status != Status.SCORED:
        return None
    if not protocols.comparable_versions(board.version).filter(pk=evaluation.version_id).exists():
        return None
    best_two = read_board(board, BoardQuery(), page_size=2).rows
    rival = next((row for row in best_two if _is_rival(row, entry)), None)
    if rival is None:
        return None
    found = _estimates(board, "all", _fetch(board, "all", [one.id for one in (row, rival) if one]).values())
    if row:
        own = found.get(row.id)
    else:
        own = estimates.stored([evaluation.pk], ["all"], board.ranking_metric.key).get((evaluation.pk, "all"))
    theirs = found.get(rival.id)
    return Standing(row, rival, paired_difference(own, theirs) if own and theirs else CHANGED)


def _is_rival(row: Row, entry: Submission) -> bool:
    if entry.team:
        return row.team != entry.team.name
    return (row.owner, row.method) != (entry.owner.username, entry.method)


def _filters(query: BoardQuery) -> Q:
    filters = Q()
    for flag in FLAGS:
        if (wanted := getattr(query, flag)) is not None:
            filters &= Q(**{f"method__{flag}": wanted})
    if query.code is not None:
        filters &= Q(method__has_code=query.code)
    if query.verified is not None:
        filters &= VERIFIED if query.verified else ~VERIFIED
    return filters


def _order(board: Board, query: BoardQuery) -> list[OrderBy | str]:
    """Of rows that tie, the earlier entry comes first."""
    descending = query.is_descending(board)
    if query.sort in ("", board.ranking_metric.key):
        # All rows of a subset have this value, or none has. NULLS LAST would keep PostgreSQL off the index.
        first = OrderBy(F("ranking_value"), descending)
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
        matching = matching_ids(board, query)
        total = len(matching) if isinstance(matching, list) else matching.count()
        if start >= total:
            return BoardPage([], total, None)
        # Sorting ids alone, and then fetching the page's rows, keeps wide rows out of the sort.
        ids = list(matching[start : min(start + count, total)])
        rows, leader = _with_leader(board, query.subset, ids)
        if len(rows) == len(ids):
            break
    return BoardPage(rows, total if leader else 0, leader)


def _with_leader(board: Board, subset: str, ids: list[str]) -> tuple[list[Row], Row | None]:
    """The rows with these ids, and the leader's."""
    leader_ids = list(matching_ids(board, BoardQuery(subset))[:1]) if ids else []
    stored = _fetch(board, subset, leader_ids + ids)
    if not leader_ids or leader_ids[0] not in stored:  # the board changed between two queries
        return [], None
    leader, shown = stored[leader_ids[0]], [stored[id] for id in ids if id in stored]

    ranks = rank(board, subset, [row["ranking_value"] for row in shown])
    leader_rank = None if leader["ranking_value"] is None else 1
    verdicts = _verdicts(board, subset, leader, shown)
    if board.dataset.is_final:
        public_ranks = _public_ranks(board, subset)
        for row in stored.values():
            row["public_rank"] = public_ranks.get(row["team"])
    rows = [
        _as_row(board, row, row_rank, verdicts[row["submission"]])
        for row, row_rank in zip(shown, ranks, strict=True)
    ]
    return rows, _as_row(board, leader, leader_rank, "leader")


def _public_ranks(final_board: Board, subset: str) -> dict[str, int | None]:
    """By the team's name."""
    board = Board.objects.get(
        dataset__challenge=final_board.dataset.challenge_id, dataset__is_final=False, task=final_board.task
    )
    values = dict(BoardRow.objects.on_board(board, subset).values_list("method__team__name", "ranking_value"))
    return dict(zip(values, rank(board, subset, list(values.values())), strict=True))


def _fetch(board: Board, subset: str, ids: list[str]) -> dict[str, StoredRow]:
    rows = BoardRow.objects.on_board(board, subset).values(
        *("submission", "runs", "submitted_at", *COSTS),
        *("ranking_value", "interval_low", "interval_high", "packed_metrics", "packed_sd"),
        owner=F("method__owner__username"),
        team=F("method__team__name"),
        reference=F("submission__reference"),
        **{name: F(f"method__{name}") for name in ("name", "run_ids", "evaluation_ids", "details")},
    )
    return {row["submission"]: row for batch in in_batches(ids) for row in rows.filter(submission__in=batch)}


def _verdicts(board: Board, subset: str, leader: StoredRow, rows: list[StoredRow]) -> dict[str, Verdict]:
    verdicts: dict[str, Verdict] = {leader["submission"]: "leader"}
    for batch in in_batches([row for row in rows if row is not leader]):
        found = _estimates(board, subset, [leader, *batch])
        best = found.get(leader["submission"])
        for row in batch:
            own = found.get(row["submission"])
            significant = paired_difference(best, own).significant if best and own else None
            verdicts[row["submission"]] = (
                "untested" if significant is None else "behind" if significant else "level"
            )
    return verdicts


def _estimates(board: Board, subset: str, rows: Collection[StoredRow]) -> dict[str, Estimate]:
    """Of the ranking metric, by the row's id. A row that has just changed has none."""
    single = {row["evaluation_ids"][0]: row["submission"] for row in rows if row["runs"] == 1}
    of_runs = estimates.stored(list(single), [subset], board.ranking_metric.key)
    several = [row["submission"] for row in rows if row["runs"] > 1]
    totals = RunTotals.objects.filter(
        method__submission__in=several, method__version=board.version_id, subset=subset
    )
    return {
        **{single[pk]: estimate for (pk, _), estimate in of_runs.items()},
        **{
            id: Estimate.from_bytes(data) for id, data in totals.values_list("method__submission", "estimate")
        },
    }


def _as_row(board: Board, stored: StoredRow, rank: int | None, verdict: Verdict) -> Row:
    interval = None if stored["interval_low"] is None else [stored["interval_low"], stored["interval_high"]]
    keys = board.metric_keys
    metrics: dict[str, Any] = dict(zip(keys, unpack(stored["packed_metrics"]), strict=True))
    metrics[board.ranking_metric.interval_key] = interval
    sd = (
        dict(zip(keys, unpack(stored["packed_sd"]), strict=True))
        if stored["runs"] > 1
        else dict.fromkeys(keys)
    )
    verified = stored["milliseconds"] is not None
    return Row(
        rank=rank,
        id=stored["submission"],
        method=stored["name"],
        owner=stored["owner"],
        reference=stored["reference"],
        runs=stored["runs"],
        run_ids=stored["run_ids"],
        created_at=stored["submitted_at"],
        verdict=verdict,
        tied_with_leader=verdict == "level",
        ranking_value=stored["ranking_value"],
        interval=interval,
        metrics=metrics,
        sd=sd,
        details={name: stored["details"][name] for name in (*DETAILS, "threshold")},
        verified=verified,
        cost={name: stored[name] for name in COSTS} if verified else None,
        team=stored["team"],
        public_rank=stored.get("public_rank"),
    )
