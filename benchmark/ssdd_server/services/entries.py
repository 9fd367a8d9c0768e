"""Changes to a submission after its upload."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import transaction

from ..errors import Invalid
from ..models import DETAIL_FIELDS, Hold, Submission
from . import boards, files
from .validation import validate


@contextmanager
def changing(submission: Submission) -> Iterator[Submission]:
    """Yields the row as it now stands, and brings the board in line with what the block did to it."""
    with transaction.atomic():
        board = boards.lock(submission.board_id)
        current = board.submissions.filter(pk=submission.pk).first()
        if current is None:
            raise Invalid("This submission has been deleted.")
        method, public = current.method, current.public
        yield current
        if public or current.public:
            for name in {method, current.method}:
                boards.refresh_method(board, current.owner_id, name)


def update(submission: Submission, changes: Mapping[str, Any]) -> Submission:
    """Edit details, and publish or unpublish with the key `public`."""
    values = {name: changes[name] for name in (*DETAIL_FIELDS, "public") if name in changes}
    with changing(submission) as current:
        validate(current, values)
        current.save(update_fields=list(values))
    return current


def hold(submission: Submission) -> None:
    """For what the evaluator's rule cannot see. Unlike unpublishing, the owner cannot undo it."""
    with changing(submission) as current:
        current.hold, current.review_note = Hold.HELD, ""
        current.hold_reason = current.hold_reason or "The staff took this entry up for review."
        current.save(update_fields=["hold", "hold_reason", "review_note"])


def review(submission: Submission, *, release: bool, note: str) -> None:
    with changing(submission) as current:
        validate(current, {"review_note": note})
        current.hold = Hold.RELEASED if release else Hold.REJECTED
        current.save(update_fields=["hold", "review_note"])


def delete(submission: Submission) -> None:
    with changing(submission) as current:
        files.discard([current.file.name or "", current.id_map.name or ""])
        current.delete()
