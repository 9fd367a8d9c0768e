"""Finding an entry, and changing it after its upload."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from .. import policy
from ..errors import Forbidden, Invalid, NotFound
from ..models import DETAIL_FIELDS, Evaluation, Hold, Status, Submission
from . import boards, files, rows, team_rows
from .validation import validate

DELETED = "This submission has been deleted."
NOT_FOUND = "There is no such submission, or it is not yours."
RELATED = (
    "owner", "team", "model_run", "board__dataset", "board__version",
    "evaluation__version__snapshot__dataset",
)  # fmt: skip
OF_ONE_ENTRY = ("owner", "board__dataset", "board__version__snapshot", "evaluation")


def find(allowed: QuerySet[Submission], id: str) -> Submission:
    """`allowed` comes from the policy. An entry outside it looks like one that does not exist."""
    if is_possible_id(id):
        with suppress(Submission.DoesNotExist):
            return with_shared_relations(allowed.select_related(*OF_ONE_ENTRY).get(pk=id))
    raise NotFound(NOT_FOUND)


def with_shared_relations(entry: Submission) -> Submission:
    """Fills in the relations that lead to the same rows. Each join would slow every page of an entry."""
    board, evaluation = entry.board, entry.evaluation
    board.version.snapshot.dataset = board.dataset
    if evaluation and evaluation.version_id == board.version_id:
        evaluation.version = board.version
    return entry


def is_possible_id(id: str) -> bool:
    return id.isalnum()  # PostgreSQL raises on a NUL


def failed_rescore(entry: Submission) -> Evaluation | None:
    """The entry's latest finished evaluation, if that failed and was not its first."""
    return failed_rescores([entry]).get(entry.pk)


def failed_rescores(entries: list[Submission]) -> dict[str, Evaluation]:
    """The same for many entries, by id."""
    history = Evaluation.objects.filter(submission__in=[entry.pk for entry in entries])
    seen = set()
    failed: dict[str, int] = {}
    for pk, entry_id, status in sorted(history.values_list("pk", "submission", "status")):
        if status not in (Status.SCORED, Status.FAILED):
            continue
        failed.pop(entry_id, None)
        if entry_id in seen and status == Status.FAILED:
            failed[entry_id] = pk
        seen.add(entry_id)
    if not failed:
        return {}
    found = Evaluation.objects.filter(pk__in=failed.values()).select_related("version")
    return {evaluation.submission_id: evaluation for evaluation in found}


@contextmanager
def locked(entry: Submission) -> Iterator[Submission]:
    """Yields the entry as it now stands. Afterwards, its board's rows follow what the block did to it."""
    with transaction.atomic():
        board, team_boards = boards.lock_for(entry)
        current = board.submissions.filter(pk=entry.pk).first()
        if current is None:
            raise Invalid(DELETED)
        former_method, was_public = current.method, current.public
        yield current
        if current.team_id:
            details = {name: getattr(current, name) for name in (*DETAIL_FIELDS, "model_offered")}
            Submission.objects.filter(source=current).update(**details)
            team_rows.refresh(team_boards, [current.team_id])
        elif was_public or current.public:
            rows.refresh_methods(board, current.owner_id, former_method, current.method)


@contextmanager
def all_locked(entries: QuerySet[Submission], shown_at: datetime | None) -> Iterator[QuerySet[Submission]]:
    """The same for many entries. It refuses if one has changed since `shown_at`, when their page was made."""
    with transaction.atomic():
        locked_boards = boards.lock_with_related(entries.values_list("board", flat=True))
        current = Submission.objects.filter(pk__in=entries.values("pk"), board__in=locked_boards)
        if shown_at and (changed := current.filter(changed_at__gt=shown_at).first()):
            raise Invalid(
                f"{changed} has changed since you opened the page, so nothing was done. Look again."
            )
        public = set(current.filter(public=True).values_list("board", "owner", "method"))
        team_boards = [board for board in locked_boards if board.dataset.challenge_id]
        teams = set(current.values_list("team", flat=True)) if team_boards else set()
        yield current
        for board in locked_boards:
            if board in team_boards:
                team_rows.refresh([board], teams)
            elif methods := [(owner, name) for board_id, owner, name in public if board_id == board.pk]:
                owners, names = map(set, zip(*methods, strict=True))
                rows.refresh(board, board.submissions.filter(owner__in=owners, method__in=names))
            elif board.next_version_id:  # a re-score may have lost its last entry here
                boards.mark_changed(board)


def update(entry: Submission, changes: Mapping[str, Any]) -> Submission:
    """Edits details. The key `public` publishes or unpublishes, and `model_offered` offers the model."""
    values = {name: changes[name] for name in (*DETAIL_FIELDS, "public", "model_offered") if name in changes}
    with locked(entry) as current:
        if current.team_id and values.pop("public", current.public) != current.public:
            raise Invalid(
                "A challenge's board shows each team's best entry. You cannot publish or unpublish one."
            )
        if values.get("model_offered") and not current.model:
            raise Invalid("This entry has no model to offer.")
        validate(current, values)
        current.changed_at = timezone.now()
        current.save(update_fields=[*values, "changed_at"] if values else [])
    return current


def hold_all(entries: QuerySet[Submission], shown_at: datetime | None = None) -> list[Submission]:
    """For what the evaluator's rule cannot see. Unlike unpublishing, the owner cannot undo it.

    Returns those that it held. One that is already held or rejected stays as it is, with its reason.
    """
    with all_locked(entries, shown_at) as current:
        not_held = current.filter(hold__in=[Hold.NONE, Hold.RELEASED])
        newly_held = list(not_held)
        not_held.filter(hold_reason="").update(hold_reason="The staff took this entry up for review.")
        not_held.update(hold=Hold.HELD, review_note="", changed_at=timezone.now())
    return newly_held


def review(entry: Submission, *, release: bool, note: str, shown_at: datetime | None = None) -> None:
    if not review_all(Submission.objects.filter(pk=entry.pk), release=release, note=note, shown_at=shown_at):
        raise Invalid(DELETED)


def review_all(
    entries: QuerySet[Submission], *, release: bool, note: str, shown_at: datetime | None = None
) -> list[Submission]:
    cleaned = Submission()
    validate(cleaned, {"review_note": note})
    with all_locked(entries, shown_at) as current:
        reviewed = list(current)
        hold = Hold.RELEASED if release else Hold.REJECTED
        current.update(hold=hold, review_note=cleaned.review_note, changed_at=timezone.now())
    return reviewed


def delete(entry: Submission) -> None:
    """For its owner."""
    if entry.team_id and not policy.can_delete(entry.owner, entry):
        raise Forbidden(
            "The challenge has closed, so this entry is part of its results. Ask the staff to delete it."
        )
    if not delete_all(Submission.objects.filter(pk=entry.pk)):
        raise Invalid(DELETED)


def delete_all(entries: QuerySet[Submission], shown_at: datetime | None = None) -> int:
    with all_locked(entries, shown_at) as current:
        stored = list(current.values_list("source", "file", "id_map", "model"))
        # A final entry only shares the files of its source.
        files.discard(name for source, *names in stored if source is None for name in names)
        current.delete()
    return len(stored)
