"""Reads given rows of a board, each with its rank and its verdict against the leader."""

from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import starmap
from typing import Any, Literal, NamedTuple

import msgspec
from django.db.models import TextField
from django.db.models.functions import Cast

from ssdd_eval.statistics.differences import is_significant
from ssdd_eval.statistics.estimates import Estimate

from ..models import Board, BoardRow, RunTotals
from ..models.rows import COSTS, unpack
from . import estimates
from .rows import rank, rank_among
from .runs import ENTRANT

# Against the leader: "level" if the paired test cannot tell them apart, "untested" if it gives no verdict.
Verdict = Literal["leader", "level", "behind", "untested"]


class Row(msgspec.Struct, frozen=True):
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


class ReadRows(NamedTuple):
    """Both are by the row's id. A row that has just changed is missing."""

    rows: dict[str, Row]
    estimates: dict[str, Estimate]  # of the ranking metric


FIELDS = (
    *("submission", "runs", "submitted_at", "ranking_value", "interval_low", "interval_high"),
    *("packed_metrics", "packed_sd", *COSTS, "method", "method__name"),
)
# They are read as text, which msgspec decodes several times as fast as Django does.
JSON_OF_METHOD = [Cast(f"method__{name}", TextField()) for name in ("run_ids", "evaluation_ids", "details")]


class StoredRow(msgspec.Struct):
    """The columns that are read, in their order."""

    id: str
    runs: int
    submitted_at: datetime
    ranking_value: float | None
    interval_low: float | None
    interval_high: float | None
    packed_metrics: bytes
    packed_sd: bytes
    parameters: float | None
    gflops: float | None
    milliseconds: float | None
    method_id: int
    name: str
    run_ids: str
    evaluation_ids: str
    details: str


def read_rows(
    board: Board, subset: str, leader_id: str, ids: Collection[str], *, are_the_best: bool = False
) -> ReadRows:
    """At most a batch of rows, and the leader's. There are none if the leader's has just changed.

    `are_the_best` says that no other row beats one of them, so that they can be ranked among themselves.
    """
    stored = sorted(_fetch(board, subset, {leader_id, *ids}), key=lambda row: row.id != leader_id)
    if not stored or stored[0].id != leader_id:
        return ReadRows({}, {})
    values = [row.ranking_value for row in stored]
    if are_the_best:
        ranks = rank_among(values, values)
    else:  # the leader needs no query, and would make it read every row in between
        ranks = rank_among([], values[:1]) + rank(board, subset, values[1:])
    found = _estimates(board, subset, stored)
    verdicts: list[Verdict] = ["leader"]
    verdicts += [_verdict(found.get(leader_id), found.get(row.id)) for row in stored[1:]]
    public_ranks = _public_ranks(board, subset) if board.dataset.is_final else {}
    return ReadRows({row.id: row for row in _as_rows(board, stored, ranks, verdicts, public_ranks)}, found)


def _fetch(board: Board, subset: str, ids: set[str]) -> list[StoredRow]:
    wanted = BoardRow.objects.on_board(board, subset).filter(submission__in=ids)
    return list(starmap(StoredRow, wanted.values_list(*FIELDS, *JSON_OF_METHOD)))


def _as_rows(
    board: Board,
    stored: list[StoredRow],
    ranks: list[int | None],
    verdicts: list[Verdict],
    public_ranks: dict[str, int | None],
) -> Iterator[Row]:
    keys, interval_key = board.metric_keys, board.ranking_metric.interval_key
    all_means = unpack([row.packed_metrics for row in stored])
    spreads, no_spread = iter(unpack([row.packed_sd for row in stored if row.runs > 1])), dict.fromkeys(keys)
    for row, own_rank, verdict, means in zip(stored, ranks, verdicts, all_means, strict=True):
        low, high = row.interval_low, row.interval_high
        interval = None if low is None or high is None else [low, high]
        metrics: dict[str, Any] = dict(zip(keys, means, strict=True))
        metrics[interval_key] = interval
        details, verified = msgspec.json.decode(row.details), row.milliseconds is not None
        owner, team, reference = (details.pop(name) for name in ENTRANT)
        yield Row(
            rank=own_rank,
            id=row.id,
            method=row.name,
            owner=owner,
            reference=reference,
            runs=row.runs,
            run_ids=msgspec.json.decode(row.run_ids),
            created_at=row.submitted_at,
            verdict=verdict,
            tied_with_leader=verdict == "level",
            ranking_value=row.ranking_value,
            interval=interval,
            metrics=metrics,
            sd=dict(zip(keys, next(spreads), strict=True)) if row.runs > 1 else no_spread,
            details=details,
            verified=verified,
            cost={name: getattr(row, name) for name in COSTS} if verified else None,
            team=team,
            public_rank=public_ranks.get(team),
        )


def _verdict(leader: Estimate | None, own: Estimate | None) -> Verdict:
    significant = is_significant(leader, own) if leader and own else None
    return "untested" if significant is None else "behind" if significant else "level"


def _public_ranks(final_board: Board, subset: str) -> dict[str, int | None]:
    """By the team's name."""
    board = Board.objects.get(
        dataset__challenge=final_board.dataset.challenge_id, dataset__is_final=False, task=final_board.task
    )
    found = dict(BoardRow.objects.on_board(board, subset).values_list("method__team__name", "ranking_value"))
    values = list(found.values())
    return dict(zip(found, rank_among(values, values), strict=True))


def _estimates(board: Board, subset: str, rows: Collection[StoredRow]) -> dict[str, Estimate]:
    single = {msgspec.json.decode(row.evaluation_ids)[0]: row.id for row in rows if row.runs == 1}
    of_runs = estimates.stored(list(single), [subset], board.ranking_metric.key)
    found = {single[pk]: estimate for (pk, _), estimate in of_runs.items()}
    if several := {row.method_id: row.id for row in rows if row.runs > 1}:
        totals = RunTotals.objects.filter(method__in=several, subset=subset).values_list("method", "estimate")
        found |= {several[method]: Estimate.from_bytes(data) for method, data in totals}
    return found
