"""Reads given rows of a board, each with its rank and its verdict against the leader."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, Literal, NamedTuple

import msgspec

from ssdd_eval.statistics.differences import is_significant
from ssdd_eval.statistics.estimates import Estimate

from ..models import Board, BoardRow, RunTotals
from ..models.rows import COSTS, unpack
from . import estimates
from .rows import rank, rank_among
from .runs import DETAILS

# Against the leader: "level" if the paired test cannot tell them apart, "untested" if it gives no verdict.
Verdict = Literal["leader", "level", "behind", "untested"]
SHOWN_DETAILS = (*DETAILS, "threshold")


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


# What is read of a row, and the lookup of each.
LOOKUPS = {
    "id": "submission",
    **{name: name for name in ("runs", "submitted_at", "ranking_value", "interval_low", "interval_high")},
    **{name: name for name in ("packed_metrics", "packed_sd", "method_id", *COSTS)},
    **{name: f"method__{name}" for name in ("name", "run_ids", "evaluation_ids", "details")},
    "owner": "method__owner__username",
    "team": "method__team__name",
    "reference": "submission__reference",
}
StoredRow = dict[str, Any]


def read_rows(
    board: Board, subset: str, leader_id: str, ids: Collection[str], *, are_the_best: bool = False
) -> ReadRows:
    """At most a batch of rows, and the leader's. There are none if the leader's has just changed.

    `are_the_best` says that no other row beats one of them, so that they can be ranked among themselves.
    """
    stored = _fetch(board, subset, {leader_id, *ids})
    if leader_id not in stored:
        return ReadRows({}, {})
    leader, others = stored[leader_id], [row for id, row in stored.items() if id != leader_id]
    best, values = [leader["ranking_value"]], [row["ranking_value"] for row in others]
    ranks = rank_among(best + values, values) if are_the_best else rank(board, subset, values)
    public_ranks = _public_ranks(board, subset) if board.dataset.is_final else {}
    found = _estimates(board, subset, stored.values())

    rows = {leader_id: _as_row(board, leader, rank_among(best, best)[0], "leader", public_ranks)}
    for row, own_rank in zip(others, ranks, strict=True):
        verdict = _verdict(found.get(leader_id), found.get(row["id"]))
        rows[row["id"]] = _as_row(board, row, own_rank, verdict, public_ranks)
    return ReadRows(rows, found)


def _fetch(board: Board, subset: str, ids: set[str]) -> dict[str, StoredRow]:
    wanted = (
        BoardRow.objects.on_board(board, subset).filter(submission__in=ids).values_list(*LOOKUPS.values())
    )
    rows = [dict(zip(LOOKUPS, values, strict=True)) for values in wanted]
    for name, having in ("metrics", rows), ("sd", [row for row in rows if row["runs"] > 1]):
        for row, values in zip(having, unpack([row[f"packed_{name}"] for row in having]), strict=True):
            row[name] = dict(zip(board.metric_keys, values, strict=True))
    return {row["id"]: row for row in rows}


def _as_row(
    board: Board, stored: StoredRow, rank: int | None, verdict: Verdict, public_ranks: dict[str, int | None]
) -> Row:
    interval = None if stored["interval_low"] is None else [stored["interval_low"], stored["interval_high"]]
    verified = stored["milliseconds"] is not None
    return Row(
        rank=rank,
        id=stored["id"],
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
        metrics=stored["metrics"] | {board.ranking_metric.interval_key: interval},
        sd=stored.get("sd") or dict.fromkeys(board.metric_keys),
        details={name: stored["details"][name] for name in SHOWN_DETAILS},
        verified=verified,
        cost={name: stored[name] for name in COSTS} if verified else None,
        team=stored["team"],
        public_rank=public_ranks.get(stored["team"]),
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
    single = {row["evaluation_ids"][0]: row["id"] for row in rows if row["runs"] == 1}
    of_runs = estimates.stored(list(single), [subset], board.ranking_metric.key)
    found = {single[pk]: estimate for (pk, _), estimate in of_runs.items()}
    if several := {row["method_id"]: row["id"] for row in rows if row["runs"] > 1}:
        totals = RunTotals.objects.filter(method__in=several, subset=subset).values_list("method", "estimate")
        found |= {several[method]: Estimate.from_bytes(data) for method, data in totals}
    return found
