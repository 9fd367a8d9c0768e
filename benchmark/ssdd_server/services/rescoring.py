"""Scoring entries again. A run is only rows, so any worker carries it on and any process can end it."""

import logging
from collections import Counter

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from ..errors import Invalid
from ..jobs.broker import wake_workers
from ..models import Board, Change, Evaluation, Rescore, Status, Submission
from ..models.evaluations import UNFINISHED
from . import boards, moves

log = logging.getLogger(__name__)
WAKE_UPS = 32  # each starts a chain of jobs, so this many workers join in


def stale() -> QuerySet[Submission]:
    """Entries with no score on their board's newest version, and none on its way."""
    newest = Evaluation.objects.filter(submission=OuterRef("pk"), version=OuterRef("newest"))
    return Submission.objects.annotate(newest=Coalesce("board__next_version", "board__version")).filter(
        ~Exists(newest.exclude(status=Status.FAILED))
    )


@transaction.atomic
def start(submissions: QuerySet[Submission], description: str, user: User | None = None) -> Rescore:
    run = Rescore.objects.create(description=description, started_by=user)
    for board_id in sorted(set(submissions.values_list("board", flat=True))):
        board = boards.lock(board_id)
        boards.raise_revision(Board.objects.filter(pk=board_id))
        ranks = boards.ranks(board)
        chosen = list(
            submissions.filter(board=board).order_by("created_at").values_list("pk", "evaluation__AP")
        )
        Evaluation.objects.bulk_create(
            Evaluation(submission_id=pk, version=board.newest_version, rescore=run) for pk, _ in chosen
        )
        Change.objects.bulk_create(
            Change(rescore=run, submission_id=pk, old_ap=ap, old_rank=ranks.get(pk)) for pk, ap in chosen
        )
    count = run.changes.count()
    transaction.on_commit(lambda: wake_workers(min(count, WAKE_UPS)))
    log.info("re-score started", extra={"rescore": run.pk, "entries": count, "user": user and user.pk})
    return run


def under_way(board: Board) -> bool:
    """Whether a run is scoring entries on the board's next version. The board's revision follows it."""
    if board.next_version_id is None:
        return False
    return Evaluation.objects.filter(rescore__in=open_runs(), version=board.next_version_id).exists()


def open_runs() -> QuerySet[Rescore]:
    return Rescore.objects.filter(finished_at=None)


def progress(run: Rescore) -> tuple[int, int]:
    """Entries done, and entries in all."""
    counts = Counter(dict(run.evaluations.values_list("status").annotate(Count("pk"))))
    return counts[Status.SCORED] + counts[Status.FAILED], counts.total()


def delays(run: Rescore) -> dict[str, int]:
    """Why jobs of the run are waiting to be tried again, and how many for each reason."""
    waiting = run.evaluations.filter(UNFINISHED).exclude(error="")
    return dict(waiting.values_list("error").annotate(Count("pk")))


def settle() -> None:
    """Move the boards that are ready, and close the runs that are done."""
    unfinished = Evaluation.objects.filter(UNFINISHED)
    # Found first: the boards of a run that was done by now are moved before its ranks are taken.
    done = list(Rescore.objects.filter(~Exists(unfinished.filter(rescore=OuterRef("pk"))), finished_at=None))
    for board in Board.objects.exclude(next_version=None):
        if moves.ready(board):
            moves.move_if_ready(board.pk)
    for run in done:
        pending = Board.objects.filter(next_version__in=run.evaluations.values("version"))
        if not unfinished.filter(version__in=pending.values("next_version")).exists():
            close(run)


@transaction.atomic
def cancel(run: Rescore) -> None:
    """The scores that it has made stay. The entries that it has not reached are as they were."""
    locked = lock_boards(run)
    if not open_runs().filter(pk=run.pk).update(cancelled=True):
        raise Invalid(f"Re-score {run.pk} has already ended.")
    jobs = run.evaluations.filter(UNFINISHED)
    run.changes.filter(submission__in=jobs.values("submission"), by_move=False).delete()
    jobs.delete()
    for board in locked:
        boards.show_best_evaluations(board, board.submissions.filter(evaluation=None))
        boards.raise_revision(Board.objects.filter(pk=board.pk))
    close(run)


def lock_boards(run: Rescore) -> list[Board]:
    return [
        boards.lock(pk) for pk in sorted(set(run.evaluations.values_list("submission__board", flat=True)))
    ]


@transaction.atomic
def close(run: Rescore) -> None:
    locked = lock_boards(run)
    if not open_runs().filter(pk=run.pk).update(finished_at=timezone.now()):
        return
    ranks: dict[str, int] = {}
    for board in locked:
        boards.raise_revision(Board.objects.filter(pk=board.pk))
        ranks |= boards.ranks(board)
    changes = run.changes.filter(by_move=False)
    outcome = Evaluation.objects.filter(submission=OuterRef("submission"), rescore=run)
    changes.update(
        new_ap=Subquery(outcome.values("AP")), error=Subquery(outcome.values("error")), new_rank=F("old_rank")
    )
    moved = [
        Change(pk=pk, new_rank=ranks.get(submission))
        for pk, submission, old_rank in changes.values_list("pk", "submission", "old_rank")
        if ranks.get(submission) != old_rank
    ]
    Change.objects.bulk_update(moved, ["new_rank"], batch_size=200)
    # A score on a version that its board does not show has no rank. The board's move will report it.
    unranked = outcome.exclude(version=F("submission__board__version"))
    changes.filter(Exists(unranked)).update(old_rank=None, new_rank=None)
    log.info("re-score finished", extra={"rescore": run.pk, "entries": run.changes.count()})


def differences(run: Rescore) -> list[Change]:
    """The entries of a finished run whose AP or rank moved, or that failed. Those that changed rank lead."""
    changes = run.changes.select_related("submission__board__dataset", "submission__owner").order_by(
        "submission__board", F("new_rank").asc(nulls_last=True), "submission__created_at"
    )
    differing = [c for c in changes if c.error or (c.old_ap, c.old_rank) != (c.new_ap, c.new_rank)]
    return sorted(differing, key=lambda change: change.old_rank == change.new_rank)
