"""The end of a challenge. It has two steps, each one transaction, so that a crash only delays it."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone

from ..errors import NotFound
from ..jobs.broker import wake_workers
from ..models import UNFINISHED, Board, Challenge, Evaluation, Hold, Submission
from . import arrivals, boards, challenges, finals, rows, team_rows
from .rescoring import MAX_WAKE_UPS

log = logging.getLogger(__name__)

GRACE = timedelta(seconds=5)  # in which each web process notes the uploads that it still has
NOT_COPIED = ("id", "board", "evaluation", "source", "public", "picked", "idempotency_key", "fingerprint")


def advance() -> None:
    unfinished = Challenge.objects.filter(finished_at=None).annotate(last_close=Max("phases__closes"))
    for challenge in unfinished.filter(last_close__lt=timezone.now() - GRACE):
        try:
            if can_close(challenge):
                close(challenge.pk)
            elif can_finish(challenge):
                finish(challenge.pk)
        except NotFound:  # the staff have just removed it
            continue


def can_close(challenge: Challenge) -> bool:
    """Whether every upload that came in time is an entry, and has its score on the public part."""
    if challenge.closed_at or timezone.now() < challenge.deadline + GRACE:
        return False
    own_boards = Board.objects.filter(dataset__challenge=challenge).select_related("version")
    return not (
        arrivals.any_pending(challenge.deadline)
        or is_scoring(challenge)
        or any(map(boards.is_upgrading, own_boards))
    )


def can_finish(challenge: Challenge) -> bool:
    return challenge.closed_at is not None and challenge.finished_at is None and not is_scoring(challenge)


def is_scoring(challenge: Challenge) -> bool:
    """A re-score does not count: its entries have scores meanwhile."""
    own = Submission.objects.filter(board__dataset__challenge=challenge)
    waiting = Evaluation.objects.filter(UNFINISHED).values("pk")
    return own.filter(Q(evaluation=None) | Q(evaluation__in=waiting)).exists()


@transaction.atomic
def close(challenge_id: int) -> None:
    """Fixes the final entries, and queues them. A disqualified team has them too, in case it is let back."""
    challenge = challenges.lock(challenge_id)
    locked_boards = challenges.lock_boards(challenge_id)
    if not can_close(challenge):
        return
    final_boards = {board.task: board for board in locked_boards if board.dataset.is_final}
    count = 0
    for board in locked_boards:
        if not board.dataset.is_final:
            chosen = finals.choose(board, board.submissions.all(), challenge.final_entries)
            enter(final_boards[board.task], chosen)
            count += len(chosen)
    challenge.closed_at = timezone.now()
    challenge.save(update_fields=["closed_at"])
    transaction.on_commit(lambda: wake_workers(min(count, MAX_WAKE_UPS)))
    log.info("challenge closed", extra={"challenge": challenge.name, "final_entries": count})


def enter(final_board: Board, sources: list[Submission]) -> None:
    copies = Submission.objects.bulk_create(final_entry(final_board, source) for source in sources)
    for version in boards.live_versions(final_board):
        Evaluation.objects.bulk_create(Evaluation(submission=entry, version=version) for entry in copies)
    rows.choose_shown_evaluations(final_board, final_board.submissions.all())


def final_entry(final_board: Board, source: Submission) -> Submission:
    fields = [field.attname for field in Submission._meta.concrete_fields if field.name not in NOT_COPIED]
    entry = Submission(board=final_board, source=source, **{name: getattr(source, name) for name in fields})
    if entry.hold == Hold.HELD:  # it stays off the board for as long as its source is held
        entry.hold, entry.hold_reason = Hold.NONE, ""
    return entry


@transaction.atomic
def finish(challenge_id: int) -> None:
    """Shows the final boards, all at once."""
    challenge = challenges.lock(challenge_id)
    locked_boards = challenges.lock_boards(challenge_id)
    if not can_finish(challenge):
        return
    challenge.finished_at = timezone.now()
    challenge.save(update_fields=["finished_at"])
    team_rows.refresh(locked_boards)
    log.info("challenge finished", extra={"challenge": challenge.name})
