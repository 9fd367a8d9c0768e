"""Makes a board's rows from the scores of its listed entries, and ranks them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple, TypeVar

from django.db.models import Case, F, OuterRef, QuerySet, Subquery, When

from ..models import LISTED, Board, BoardRow, Evaluation, Score, Status, Submission
from ..models.rows import pack
from . import boards

T = TypeVar("T")
BATCH_SIZE = 500  # keeps memory flat, and each query within SQLite's limit on parameters


class Run(NamedTuple):
    entry_id: str
    evaluation_id: int
    submitted_at: datetime


def in_batches(items: list[T]) -> Iterator[list[T]]:
    for start in range(0, len(items), BATCH_SIZE):
        yield items[start : start + BATCH_SIZE]


def choose_shown_evaluations(board: Board, entries: QuerySet[Submission]) -> None:
    """An entry shows its latest evaluation, but prefers one on the board's version, and one with a score."""
    preferred = Evaluation.objects.filter(submission=OuterRef("pk")).order_by(
        Case(When(version=board.version_id, then=0), default=1),
        Case(When(status=Status.SCORED, then=0), default=1),
        "-id",
    )
    entries.update(evaluation=Subquery(preferred.values("pk")[:1]))


def refresh_method(board: Board, owner_id: int, method: str) -> None:
    refresh(board, board.submissions.filter(owner=owner_id, method=method))


def refresh(board: Board, entries: QuerySet[Submission]) -> None:
    """Makes the rows of these entries' methods again. They must include every run of each method."""
    BoardRow.objects.filter(version=board.version_id, submission__in=entries).delete()
    for methods in in_batches(runs_by_method(board, entries)):
        BoardRow.objects.bulk_create(make_rows(board, methods))
    boards.mark_changed(board)


def runs_by_method(board: Board, entries: QuerySet[Submission]) -> list[list[Run]]:
    """Each method's listed runs, the best first."""
    listed = entries.filter(LISTED, evaluation__version=board.version_id)
    best_first = listed.order_by(F("evaluation__ranking_value").desc(nulls_last=True), "created_at")
    methods = defaultdict(list)
    for owner, method, *run in best_first.values_list("owner", "method", "pk", "evaluation", "created_at"):
        methods[owner, method].append(Run._make(run))
    return list(methods.values())


def make_rows(board: Board, methods: list[list[Run]]) -> Iterator[BoardRow]:
    """A method has a row on each subset, with the metrics of its best run."""
    runs_of = {runs[0].evaluation_id: runs for runs in methods}
    scores = Score.objects.filter(evaluation__in=runs_of).values_list("evaluation", "subset", "metrics")
    for evaluation_id, subset, metrics in scores:
        runs = runs_of[evaluation_id]
        low, high = metrics[board.ranking_metric.interval_key] or (None, None)
        yield BoardRow(
            version_id=board.version_id,
            subset=subset,
            runs=len(runs),
            submission_id=runs[0].entry_id,
            evaluation_id=evaluation_id,
            submitted_at=runs[0].submitted_at,
            ranking_value=metrics[board.ranking_metric.key],
            interval_low=low,
            interval_high=high,
            packed_metrics=pack([metrics.get(key) for key in board.metric_keys]),
        )


def rank(board: Board, subset: str, values: list[float | None]) -> list[int | None]:
    """The rank of each value: one more than the number of rows that beat it, so equal values share one."""
    known = [value for value in values if value is not None]
    if not known:
        return [None] * len(values)
    # Only the rows among these values are read. Those above them all are just counted.
    rows = BoardRow.objects.on_board(board, subset)
    among = rows.filter(ranking_value__gt=min(known), ranking_value__lte=max(known))
    ascending: list = list(among.order_by("ranking_value").values_list("ranking_value", flat=True))
    worst_rank = 1 + rows.filter(ranking_value__gt=max(known)).count() + len(ascending)
    return [None if value is None else worst_rank - bisect_right(ascending, value) for value in values]


def ranks_by_entry(board: Board) -> dict[str, int | None]:
    """On all images, for the entries that stand for a row."""
    values = dict(BoardRow.objects.on_board(board, "all").values_list("submission", "ranking_value"))
    return dict(zip(values, rank(board, "all", list(values.values())), strict=True))
