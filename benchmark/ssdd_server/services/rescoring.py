"""Scoring entries again. All of a re-score's state is in the database, so any process can carry it on."""

import logging
from collections import Counter

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from ..errors import Invalid
from ..jobs.broker import wake_workers
from ..models import UNFINISHED, Board, Change, Evaluation, Rescore, Status, Submission
from . import boards, model_uploads, rows, version_changes

log = logging.getLogger(__name__)
MAX_WAKE_UPS = 32  # each starts a chain of jobs, so this many workers join in


def stale_entries() -> QuerySet[Submission]:
    """Those with no score on their board's newest version, and none on its way."""
    on_newest = Evaluation.objects.filter(submission=OuterRef("pk"), version=OuterRef("newest"))
    entries = Submission.objects.scorable().annotate(newest=Coalesce("board__next_version", "board__version"))
    return entries.filter(~Exists(on_newest.exclude(status=Status.FAILED)))


@transaction.atomic
def start(entries: QuerySet[Submission], description: str, user: User | None = None) -> Rescore:
    rescore = Rescore.objects.create(description=description, started_by=user)
    for board in boards.lock_all(entries.values_list("board", flat=True)):
        boards.mark_changed(board)
        ranks = rows.ranks_by_entry(board)
        oldest_first = board.submissions.scorable().filter(pk__in=entries.values("pk")).order_by("created_at")
        values = dict(oldest_first.values_list("pk", "evaluation__ranking_value"))
        model_uploads.queue_again(oldest_first)
        Evaluation.objects.bulk_create(
            Evaluation(submission_id=pk, version=board.newest_version, rescore=rescore) for pk in values
        )
        Change.objects.bulk_create(
            Change(rescore=rescore, submission_id=pk, old_value=value, old_rank=ranks.get(pk))
            for pk, value in values.items()
        )
    count = rescore.changes.count()
    transaction.on_commit(lambda: wake_workers(min(count, MAX_WAKE_UPS)))
    log.info("re-score started", extra={"rescore": rescore.pk, "entries": count, "user": user and user.pk})
    return rescore


def is_under_way(board: Board) -> bool:
    """Whether entries are being re-scored on the board's next version. The board's revision follows it."""
    if board.next_version_id is None:
        return False
    return Evaluation.objects.filter(rescore__in=open_rescores(), version=board.next_version_id).exists()


def open_rescores() -> QuerySet[Rescore]:
    return Rescore.objects.filter(finished_at=None)


def waiting_boards(rescore: Rescore) -> QuerySet[Board]:
    """Those that have yet to change to a version that it scores on."""
    return Board.objects.filter(next_version__in=rescore.evaluations.values("version"))


def progress(rescore: Rescore) -> tuple[int, int]:
    """Entries done, and entries in all."""
    counts = Counter(dict(rescore.evaluations.values_list("status").annotate(Count("pk"))))
    return counts[Status.SCORED] + counts[Status.FAILED], counts.total()


def delays(rescore: Rescore) -> dict[str, int]:
    """Why some of its jobs wait to be tried again, and how many wait for each reason."""
    waiting = rescore.evaluations.filter(UNFINISHED).exclude(error="")
    return dict(waiting.values_list("error").annotate(Count("pk")))


def advance() -> None:
    """Changes the version of each board that is ready, and closes each re-score that is done."""
    unfinished = Evaluation.objects.filter(UNFINISHED)
    # These are found first, so that their boards have changed before their ranks are taken.
    done = list(open_rescores().filter(~Exists(unfinished.filter(rescore=OuterRef("pk")))))
    for board in Board.objects.exclude(next_version=None):
        if version_changes.is_ready(board):
            version_changes.apply_if_ready(board.pk)
    for rescore in done:
        if not unfinished.filter(version__in=waiting_boards(rescore).values("next_version")).exists():
            close(rescore)


@transaction.atomic
def cancel(rescore: Rescore) -> None:
    """The scores that it has made stay. The entries that it has not reached are as they were."""
    locked_boards = lock_boards(rescore)
    if not open_rescores().filter(pk=rescore.pk).update(cancelled=True):
        raise Invalid(f"Re-score {rescore.pk} has already ended.")
    jobs = rescore.evaluations.filter(UNFINISHED)
    rescore.changes.filter(submission__in=jobs.values("submission"), at_version_change=False).delete()
    jobs.delete()
    for board in locked_boards:
        rows.choose_shown_evaluations(board, board.submissions.filter(evaluation=None))
    boards.mark_changed(*locked_boards)
    close(rescore)


def lock_boards(rescore: Rescore) -> list[Board]:
    return boards.lock_all(rescore.evaluations.values_list("submission__board", flat=True))


@transaction.atomic
def close(rescore: Rescore) -> None:
    """Records each entry's new value and rank."""
    locked_boards = lock_boards(rescore)
    if not open_rescores().filter(pk=rescore.pk).update(finished_at=timezone.now()):
        return
    boards.mark_changed(*locked_boards)
    ranks: dict[str, int | None] = {}
    for board in locked_boards:
        ranks |= rows.ranks_by_entry(board)
    changes = rescore.changes.filter(at_version_change=False)
    evaluation = Evaluation.objects.filter(submission=OuterRef("submission"), rescore=rescore)
    changes.update(
        new_value=Subquery(evaluation.values("ranking_value")),
        error=Subquery(evaluation.values("error")),
        new_rank=F("old_rank"),
    )
    with_another_rank = [
        Change(pk=pk, new_rank=ranks.get(entry_id))
        for pk, entry_id, old_rank in changes.values_list("pk", "submission", "old_rank")
        if ranks.get(entry_id) != old_rank
    ]
    Change.objects.bulk_update(with_another_rank, ["new_rank"], batch_size=200)
    # A score on a version that its board does not show has no rank. The change of version will report it.
    not_shown = evaluation.exclude(version=F("submission__board__version"))
    changes.filter(Exists(not_shown)).update(old_rank=None, new_rank=None)
    log.info("re-score finished", extra={"rescore": rescore.pk, "entries": rescore.changes.count()})


def notable_changes(rescore: Rescore) -> list[Change]:
    """The entries whose value or rank changed, or that failed. Those with another rank come first."""
    changes = rescore.changes.select_related("submission__board__dataset", "submission__owner").order_by(
        "submission__board", F("new_rank").asc(nulls_last=True), "submission__created_at"
    )
    notable = [
        change
        for change in changes
        if change.error or change.old_value != change.new_value or change.old_rank != change.new_rank
    ]
    return sorted(notable, key=lambda change: change.old_rank == change.new_rank)
