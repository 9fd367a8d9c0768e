"""A board's move to its next version: when it may happen, and what it changed."""

import hashlib
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from ..errors import Invalid
from ..models import Board, Change, Evaluation, LabelVersion, Rescore, Score, Status, Submission
from ..models.evaluations import UNFINISHED
from . import boards

HAS_A_SCORE = Q(evaluation__status=Status.SCORED)


class Standing(NamedTuple):
    ap: float | None
    rank: int | None
    error: str


def set_next_version(board_id: int, version: LabelVersion) -> None:
    board = boards.lock(board_id)
    board.next_version = version
    board.revision += 1
    board.save(update_fields=["next_version", "revision"])
    move_if_ready(board_id)


def tries(board: Board) -> QuerySet[Evaluation]:
    """An entry's evaluations on the next version, as a subquery."""
    return Evaluation.objects.filter(submission=OuterRef("pk"), version=board.next_version_id)


def untried(board: Board) -> QuerySet[Submission]:
    """An upload that has no score yet loses nothing by the move, so a stream of them cannot put it off."""
    tried = tries(board)
    undecided = Exists(tried.filter(UNFINISHED)) & ~Exists(tried.filter(status=Status.SCORED))
    return board.submissions.filter(~Exists(tried) | (HAS_A_SCORE & undecided))


def losses(board: Board) -> QuerySet[Submission]:
    """The entries that have a score, and failed on the next version. Each has the `reason`."""
    tried = tries(board)
    failed = board.submissions.filter(
        HAS_A_SCORE, Exists(tried), ~Exists(tried.exclude(status=Status.FAILED))
    )
    reason = Subquery(tried.order_by("-id").values("error")[:1])
    return failed.annotate(reason=reason).select_related("owner").order_by("created_at")


def ready(board: Board) -> bool:
    return board.next_version_id is not None and not untried(board).exists() and not losses(board).exists()


@transaction.atomic
def move_if_ready(board_id: int) -> None:
    board = boards.lock(board_id)
    if ready(board):
        move(board)


def plan(board: Board) -> str:
    """A digest of the version that the board would move to, and of the entries that it would lose."""
    lost = sorted(losses(board).values_list("pk", flat=True))
    return hashlib.sha256(repr((board.next_version_id, lost)).encode()).hexdigest()


@transaction.atomic
def accept_losses(board_id: int, seen_plan: str, user: User | None = None) -> None:
    """Move a board without the entries that failed, if those are still the ones that the staff saw."""
    board = boards.lock(board_id)
    if board.next_version_id is None:
        raise Invalid(f"{board} has no next version to move to.")
    if count := untried(board).count():
        raise Invalid(f"{board} cannot move: re-score its stale entries first. Still to be tried: {count}.")
    if plan(board) != seen_plan:
        raise Invalid(f"{board} has changed since you looked, so it was not moved. Look again.")
    move(board, user)


def move(board: Board, user: User | None = None) -> None:
    """Show the next version, all at once. The caller holds the board's lock."""
    before = standings(board)
    # The outgoing rows stay until the next move: a request that is under way still reads them.
    kept = [board.version_id, board.next_version_id]
    Score.objects.filter(submission__board=board).exclude(version__in=kept).delete()
    board.version, board.next_version = board.newest_version, None
    board.save(update_fields=["version", "next_version"])
    boards.show_best_evaluations(board, board.submissions.all())
    boards.choose_rows(board, board.submissions.all())
    record(board, before, user)


def standings(board: Board) -> dict[str, Standing]:
    ranks = boards.ranks(board)
    shown = board.submissions.values_list("pk", "evaluation__AP", "evaluation__status", "evaluation__error")
    return {
        pk: Standing(ap, ranks.get(pk), error if status == Status.FAILED else "")
        for pk, ap, status, error in shown
    }


def record(board: Board, before: dict[str, Standing], user: User | None) -> None:
    """Put every entry in the report of the run that led to the move, whichever run or upload scored it."""
    after = standings(board)
    run = Rescore.objects.filter(finished_at=None, evaluations__version=board.version).order_by("pk").last()
    if run:  # it may have held an entry since it began, which has already moved the ranks
        at_start = run.changes.filter(submission__board=board).values_list("submission", "old_ap", "old_rank")
        before = before | {pk: Standing(ap, rank, "") for pk, ap, rank in at_start}
    scored = [pk for pk in after if (before[pk].ap, after[pk].ap) != (None, None)]
    if not scored:
        return
    if run is None:
        description = f"{board} moves to v{board.version.number}"
        run = Rescore.objects.create(description=description, started_by=user, finished_at=timezone.now())
    run.changes.filter(submission__in=scored).delete()
    Change.objects.bulk_create(
        Change(
            rescore=run,
            submission_id=pk,
            old_ap=before[pk].ap,
            new_ap=after[pk].ap,
            old_rank=before[pk].rank,
            new_rank=after[pk].rank,
            error=after[pk].error,
            by_move=True,
        )
        for pk in scored
    )
