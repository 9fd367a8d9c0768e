"""From an address to an entry that the visitor may see, and what each of an entry's pages says of it."""

from typing import Any

from django.http import HttpRequest

from .. import policy
from ..errors import Invalid
from ..models import Evaluation, Status, Submission
from ..services import display, entries
from .boards import board_context


def visible_entry(request: HttpRequest, id: str) -> Submission:
    return entries.find(policy.visible_entries(request.user), id)


def editable_entry(request: HttpRequest, id: str) -> Submission:
    return entries.find(policy.editable_entries(request.user), id)


def scored_entry(request: HttpRequest, id: str) -> tuple[Submission, Evaluation]:
    entry = visible_entry(request, id)
    return entry, score_of(entry)


def score_of(entry: Submission) -> Evaluation:
    if entry.status == Status.FAILED:
        raise Invalid(f"“{entry.method}” has no score, because its scoring failed. Its result page says why.")
    if entry.evaluation is None or entry.status != Status.SCORED:
        raise Invalid(f"“{entry.method}” has no score yet.")
    entry.evaluation.submission = entry  # or Django would fetch it again
    return entry.evaluation


def entry_context(request: HttpRequest, entry: Submission) -> dict[str, Any]:
    """What entry.html needs."""
    user = request.user
    return {
        **board_context(entry.board),
        "entry": entry,
        "can_edit": policy.can_edit(user, entry),
        "can_publish": policy.can_publish(user, entry),
        "can_delete": policy.can_delete(user, entry),
        "hold_reason": display.hold_reason(user, entry),
        "can_see_review_note": policy.can_see_review_note(user, entry),
        "can_see_labels": policy.can_see_labels(user, entry.board),
        "can_review": user.is_staff and policy.can_review(user),
        "can_hold": user.is_staff and policy.can_hold(user),
    }
