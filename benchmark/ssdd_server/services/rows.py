"""Makes a board's rows from the scores of its listed entries, and ranks them."""

import math
from bisect import bisect_right
from typing import NamedTuple

import numpy as np
from django.db.models import Case, OuterRef, QuerySet, Subquery, When

from ssdd_eval.arrays import Floats
from ssdd_eval.statistics.estimates import Estimate, mean_of_runs

from ..models import Board, BoardMethod, BoardRow, Evaluation, RunTotals, Score, Status, Submission
from ..models.rows import pack
from . import boards, estimates, protocols, runs
from .batches import in_batches
from .runs import ListedRun, MethodKey
from .search import fold

SEARCHED_DETAILS = ("authors", "affiliation", "backbone", "owner", "team")


class Totals(NamedTuple):
    """Of some runs, on one subset."""

    metrics: Floats  # [run, metric], with NaN for no value
    estimate: Estimate


class Draft(NamedTuple):
    """A method whose rows are being made."""

    method: BoardMethod
    runs: list[ListedRun]
    kept: dict[str, Totals]  # by subset: of the runs that it had before, if it still has them all
    added: list[ListedRun]  # the runs that are not in those totals


def choose_shown_evaluations(board: Board, entries: QuerySet[Submission]) -> None:
    """An entry shows its latest score that can stand on the board.

    One that has none shows its latest evaluation, but prefers the board's version, and then a score.
    """
    comparable = protocols.comparable_versions(board.version)
    preferred = Evaluation.objects.filter(submission=OuterRef("pk")).order_by(
        Case(When(version__in=comparable, status=Status.SCORED, then=0), default=1),
        Case(When(version=board.version_id, then=0), default=1),
        Case(When(status=Status.SCORED, then=0), default=1),
        "-id",
    )
    entries.update(evaluation=Subquery(preferred.values("pk")[:1]))


def refresh_methods(board: Board, owner_id: int, *names: str) -> None:
    """As `refresh`, but a method that only gains runs does not have its other runs' scores read again."""
    refresh(board, board.submissions.filter(owner=owner_id, method__in=names), keep_totals=True)


def refresh(board: Board, entries: QuerySet[Submission], *, keep_totals: bool = False) -> None:
    """Makes the rows of these entries' methods again. They must include every run of each method."""
    former = BoardMethod.objects.filter(version=board.version_id, submission__in=entries)
    methods = runs.by_method(board, entries)
    has_totals = keep_totals and any(len(own) > 1 for own in methods.values())
    former_by_key = {(one.owner_id, one.name, one.team_id): one for one in former} if has_totals else {}
    drafts = [draft(board, key, own, former_by_key.get(key)) for key, own in methods.items()]
    former.delete()
    for batch in in_batches(drafts):
        BoardMethod.objects.bulk_create(one.method for one in batch)
        save_rows(board, batch)
    boards.mark_changed(board)


def remove_former(board: Board) -> None:
    """The rows of the versions that the board no longer shows."""
    BoardMethod.objects.filter(submission__board=board).exclude(version=board.version_id).delete()


def draft(board: Board, key: MethodKey, own: list[ListedRun], former: BoardMethod | None) -> Draft:
    details = runs.joint_details(own)
    method = BoardMethod(
        version_id=board.version_id,
        owner_id=key[0],
        name=key[1],
        team_id=key[2],
        submission_id=own[0].entry_id,
        run_ids=[run.entry_id for run in own],
        evaluation_ids=[run.evaluation_id for run in own],
        details=details,
        searched=fold("\n".join([key[1], *(details[name] or "" for name in SEARCHED_DETAILS)])),
        has_code=bool(details["code_url"]),
        **{flag: details[flag] for flag in runs.FLAGS},
    )
    if (
        former
        and len(former.run_ids) > 1
        and (known := set(former.evaluation_ids)) <= set(method.evaluation_ids)
    ):
        kept = {
            stored.subset: Totals(
                np.frombuffer(stored.metrics, RunTotals.VALUE_TYPE).reshape(len(known), -1),
                Estimate.from_bytes(stored.estimate),
            )
            for stored in former.totals.all()
        }
        return Draft(method, own, kept, [run for run in own if run.evaluation_id not in known])
    return Draft(method, own, {}, own)


def save_rows(board: Board, drafts: list[Draft]) -> None:
    scores = read_scores(board, [run for one in drafts for run in one.added])
    # A single run's row needs no estimate, as its score has its interval.
    grouped = [run.evaluation_id for one in drafts if len(one.runs) > 1 for run in one.added]
    ranking = estimates.stored(grouped, board.version.subsets, board.ranking_metric.key)
    rows, totals = [], []
    for one in drafts:
        for subset in board.version.subsets:
            added = [
                (scores[run.evaluation_id, subset], ranking.get((run.evaluation_id, subset)))
                for run in one.added
            ]
            if len(one.runs) == 1:
                rows.append(row_of_one_run(board, one, subset, added[0][0]))
                continue
            joined = join(board, one.kept.get(subset), added)
            rows.append(row_of_several_runs(board, one, subset, joined))
            metrics = joined.metrics.astype(RunTotals.VALUE_TYPE).tobytes()
            totals.append(
                RunTotals(
                    method=one.method, subset=subset, metrics=metrics, estimate=joined.estimate.to_bytes()
                )
            )
    BoardRow.objects.bulk_create(rows)
    RunTotals.objects.bulk_create(totals)


def read_scores(board: Board, listed: list[ListedRun]) -> dict[tuple[int, str], dict]:
    """By evaluation and subset."""
    protocol_of = {run.evaluation_id: run.protocol for run in listed}
    scores = {}
    for batch in in_batches(list(protocol_of)):
        stored = Score.objects.filter(evaluation__in=batch).values_list("evaluation", "subset", "metrics")
        for pk, subset, metrics in stored:
            is_older = protocol_of[pk] < board.version.protocol
            scores[pk, subset] = (
                protocols.without_changed(metrics, subset, protocol_of[pk]) if is_older else metrics
            )
    return scores


def join(board: Board, kept: Totals | None, added: list[tuple[dict, Estimate | None]]) -> Totals:
    parts = [kept] if kept else []
    for metrics, estimate in added:
        line = np.array([[metrics.get(key) for key in board.metric_keys]], dtype=float)
        parts.append(Totals(line, estimate or Estimate((metrics[board.ranking_metric.key],))))
    own = [part.estimate for part in parts]
    if not all(len(estimate.resampled) for estimate in own):  # an old score, whose labels are lost
        own = [Estimate(tuple(value for estimate in own for value in estimate.values))]
    return Totals(np.concatenate([part.metrics for part in parts]), mean_of_runs(own))


def row_of_one_run(board: Board, draft: Draft, subset: str, metrics: dict) -> BoardRow:
    row = empty_row(draft, subset)
    row.ranking_value = metrics[board.ranking_metric.key]
    row.interval_low, row.interval_high = metrics[board.ranking_metric.interval_key] or (None, None)
    row.packed_metrics = pack([metrics.get(key) for key in board.metric_keys])
    return row


def row_of_several_runs(board: Board, draft: Draft, subset: str, totals: Totals) -> BoardRow:
    """A metric has no value unless every run has one. The order of the runs changes no digit."""
    row = empty_row(draft, subset)
    row.ranking_value = totals.estimate.mean
    row.interval_low, row.interval_high = totals.estimate.interval or (None, None)
    row.packed_metrics = pack([math.fsum(values) / row.runs for values in totals.metrics.T.tolist()])
    row.packed_sd = pack(np.sort(totals.metrics, axis=0).std(axis=0, ddof=1).tolist())
    return row


def empty_row(draft: Draft, subset: str) -> BoardRow:
    return BoardRow(
        version_id=draft.method.version_id,
        subset=subset,
        method=draft.method,
        runs=len(draft.runs),
        submission_id=draft.runs[0].entry_id,
        submitted_at=draft.runs[0].submitted_at,
        **runs.joint_cost(draft.runs),
    )


def rank(board: Board, subset: str, values: list[float | None]) -> list[int | None]:
    """The rank of each of these values on the board."""
    known = [value for value in values if value is not None]
    if not known:
        return [None] * len(values)
    # Only the rows among these values are read. Those above them all are just counted.
    rows, low, high = BoardRow.objects.on_board(board, subset), min(known), max(known)
    among: list = []
    if low < high:
        between = rows.filter(ranking_value__gt=low, ranking_value__lte=high)
        among = list(between.values_list("ranking_value", flat=True))
    return rank_among(among, values, rows.filter(ranking_value__gt=high).count())


def rank_among(rivals: list[float | None], values: list[float | None], ahead: int = 0) -> list[int | None]:
    """One more than the number of rows that beat each value, so equal values share a rank.

    `ahead` counts the rows that beat them all, and are not among the rivals.
    """
    ascending = sorted(value for value in rivals if value is not None)
    worst_rank = 1 + ahead + len(ascending)
    return [None if value is None else worst_rank - bisect_right(ascending, value) for value in values]


def ranks_by_entry(board: Board) -> dict[str, int | None]:
    """On all images. Each run has the rank of its row."""
    found = list(BoardRow.objects.on_board(board, "all").values_list("method__run_ids", "ranking_value"))
    values = [value for _, value in found]
    ranks = rank_among(values, values)
    return {id: own for (run_ids, _), own in zip(found, ranks, strict=True) for id in run_ids}
