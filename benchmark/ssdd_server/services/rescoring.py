"""Scoring entries again. A run is only rows, so any worker carries it on and any process can end it."""

import logging
from collections import Counter

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from ..jobs.broker import wake_workers
from ..models import Board, Change, Evaluation, Rescore, Status, Submission
from ..models.evaluations import UNFINISHED
from . import boards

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


def settle() -> None:
    """Move the boards that are ready, and close the runs that are done."""
    unfinished = Evaluation.objects.filter(UNFINISHED)
    # Found first: the boards of a run that was done by now are moved before its ranks are taken.
    done = list(Rescore.objects.filter(~Exists(unfinished.filter(rescore=OuterRef("pk"))), finished_at=None))
    for board in Board.objects.exclude(next_version=None):
        if boards.ready_to_move(board):
            boards.move_if_ready(board.pk)
    for run in done:
        pending = Board.objects.filter(next_version__in=run.evaluations.values("version"))
        if not unfinished.filter(version__in=pending.values("next_version")).exists():
            close(run)


@transaction.atomic
def close(run: Rescore) -> None:
    boards.raise_revision(Board.objects.exclude(next_version=None))
    if not Rescore.objects.filter(pk=run.pk, finished_at=None).update(finished_at=timezone.now()):
        return
    ranks: dict[str, int] = {}
    for board in Board.objects.filter(pk__in=run.changes.values("submission__board")):
        ranks |= boards.ranks(board)
    outcome = Evaluation.objects.filter(submission=OuterRef("submission"), rescore=run)
    count = run.changes.update(
        new_ap=Subquery(outcome.values("AP")), error=Subquery(outcome.values("error")), new_rank=F("old_rank")
    )
    moved = [
        Change(pk=pk, new_rank=ranks.get(submission))
        for pk, submission, old_rank in run.changes.values_list("pk", "submission", "old_rank")
        if ranks.get(submission) != old_rank
    ]
    Change.objects.bulk_update(moved, ["new_rank"], batch_size=200)
    log.info("re-score finished", extra={"rescore": run.pk, "entries": count})


def differences(run: Rescore) -> list[Change]:
    """The entries of a finished run whose AP or rank moved, or that failed."""
    changes = run.changes.select_related("submission__board__dataset").order_by(
        "submission__board", "new_rank"
    )
    return [c for c in changes if c.error or (c.old_ap, c.old_rank) != (c.new_ap, c.new_rank)]
