"""Changes to a submission after its upload."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ..errors import Invalid
from ..models import DETAIL_FIELDS, Board, Hold, Submission
from . import boards, files
from .validation import validate

DELETED = "This submission has been deleted."


@contextmanager
def changing(submission: Submission) -> Iterator[Submission]:
    """Yields the row as it now stands, and brings the board in line with what the block did to it."""
    with transaction.atomic():
        board = boards.lock(submission.board_id)
        current = board.submissions.filter(pk=submission.pk).first()
        if current is None:
            raise Invalid(DELETED)
        method, public = current.method, current.public
        yield current
        if public or current.public:
            for name in {method, current.method}:
                boards.refresh_method(board, current.owner_id, name)


@contextmanager
def changing_all(
    submissions: QuerySet[Submission], shown_at: datetime | None
) -> Iterator[QuerySet[Submission]]:
    """The same for many, with each board put right once. `shown_at` is when their page was made."""
    with transaction.atomic():
        locked = [boards.lock(pk) for pk in sorted(set(submissions.values_list("board", flat=True)))]
        current = Submission.objects.filter(pk__in=submissions.values("pk"), board__in=locked)
        if shown_at and (changed := current.filter(changed_at__gt=shown_at).first()):
            raise Invalid(
                f"{changed} has changed since you opened the page, so nothing was done. Look again."
            )
        public = set(current.filter(public=True).values_list("board", "owner"))
        yield current
        for board in locked:
            if owners := [owner for board_id, owner in public if board_id == board.pk]:
                boards.choose_rows(board, board.submissions.filter(owner__in=owners))
            elif board.next_version_id:  # a re-score may have lost its last entry here
                boards.raise_revision(Board.objects.filter(pk=board.pk))


def update(submission: Submission, changes: Mapping[str, Any]) -> Submission:
    """Edit details, and publish or unpublish with the key `public`."""
    values = {name: changes[name] for name in (*DETAIL_FIELDS, "public") if name in changes}
    with changing(submission) as current:
        validate(current, values)
        current.changed_at = timezone.now()
        current.save(update_fields=[*values, "changed_at"] if values else [])
    return current


def hold_all(submissions: QuerySet[Submission], shown_at: datetime | None = None) -> list[Submission]:
    """For what the evaluator's rule cannot see. Unlike unpublishing, the owner cannot undo it.

    Returns those that it held. One that is already held or rejected stays as it is, with its reason.
    """
    with changing_all(submissions, shown_at) as current:
        free = current.filter(hold__in=[Hold.NONE, Hold.RELEASED])
        held = list(free)
        free.filter(hold_reason="").update(hold_reason="The staff took this entry up for review.")
        free.update(hold=Hold.HELD, review_note="", changed_at=timezone.now())
    return held


def review(submission: Submission, *, release: bool, note: str, shown_at: datetime | None = None) -> None:
    if not review_all(
        Submission.objects.filter(pk=submission.pk), release=release, note=note, shown_at=shown_at
    ):
        raise Invalid(DELETED)


def review_all(
    submissions: QuerySet[Submission], *, release: bool, note: str, shown_at: datetime | None = None
) -> list[Submission]:
    validate(decided := Submission(), {"review_note": note})
    with changing_all(submissions, shown_at) as current:
        reviewed = list(current)
        hold = Hold.RELEASED if release else Hold.REJECTED
        current.update(hold=hold, review_note=decided.review_note, changed_at=timezone.now())
    return reviewed


def delete(submission: Submission) -> None:
    if not delete_all(Submission.objects.filter(pk=submission.pk)):
        raise Invalid(DELETED)


def delete_all(submissions: QuerySet[Submission], shown_at: datetime | None = None) -> int:
    with changing_all(submissions, shown_at) as current:
        stored = list(current.values_list("file", "id_map"))
        files.discard(name for names in stored for name in names)
        current.delete()
    return len(stored)
