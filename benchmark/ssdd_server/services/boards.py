"""Keeps each board's rows true. Whoever changes a board's entries holds its lock."""

from collections import defaultdict

from django.db.models import Case, F, OuterRef, QuerySet, Subquery, When

from ssdd_eval.protocol import PROTOCOL_VERSION

from ..models import Board, Evaluation, LabelVersion, Score, Status, Submission
from ..models.submissions import LISTED


def lock(board_id: int) -> Board:
    """The board as it now stands, held until the transaction ends. Lock a user first, never after."""
    return Board.objects.select_for_update(no_key=True).get(pk=board_id)


def live_versions(board: Board) -> list[LabelVersion]:
    """The versions that a new upload is scored on. A former protocol can no longer be computed."""
    versions = (board.version, board.next_version)
    return [version for version in versions if version and version.protocol == PROTOCOL_VERSION]


def show_best_evaluations(board: Board, submissions: QuerySet[Submission]) -> None:
    preferred = Evaluation.objects.filter(submission=OuterRef("pk")).order_by(
        Case(When(version=board.version_id, then=0), default=1),
        Case(When(status=Status.SCORED, then=0), default=1),
        "-id",
    )
    submissions.update(evaluation=Subquery(preferred.values("pk")[:1]))


def refresh_method(board: Board, owner_id: int, method: str) -> None:
    choose_rows(board, board.submissions.filter(owner=owner_id, method=method))


def choose_rows(board: Board, submissions: QuerySet[Submission]) -> None:
    """Of each owner's method among these submissions, put the best listed run on the board."""
    listed = submissions.filter(LISTED, evaluation__version=board.version_id)
    best_first = listed.order_by(F("evaluation__AP").desc(nulls_last=True), "created_at")
    runs = defaultdict(list)
    for pk, owner, method in best_first.values_list("pk", "owner", "method"):
        runs[owner, method].append(pk)
    best_by_count = defaultdict(list)
    for pks in runs.values():
        best_by_count[len(pks)].append(pks[0])

    scores = Score.objects.filter(version=board.version_id)
    scores.filter(submission__in=submissions, runs__gt=0).update(runs=0)
    for count, best in best_by_count.items():
        scores.filter(submission__in=best).update(runs=count)
    raise_revision(Board.objects.filter(pk=board.pk))


def raise_revision(changed: QuerySet[Board]) -> None:
    """Ends what is cached of these boards. One at a time, to take their locks in the usual order."""
    for pk in changed.order_by("pk").values_list("pk", flat=True):
        Board.objects.filter(pk=pk).update(revision=F("revision") + 1)


def ranks(board: Board) -> dict[str, int]:
    """By submission id. Equal scores share a rank."""
    rows = Score.objects.on_board(board, "all").order_by(F("AP").desc(nulls_last=True))
    first_at: dict[float | None, int] = {}
    return {
        pk: first_at.setdefault(ap, place)
        for place, (pk, ap) in enumerate(rows.values_list("submission", "AP"), 1)
    }
