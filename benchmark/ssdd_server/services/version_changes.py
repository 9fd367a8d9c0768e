"""A board's change to its next label version: when it may happen, and what it does to each entry."""

import hashlib
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from ..errors import Invalid
from ..models import UNFINISHED, Board, Change, Evaluation, LabelVersion, Rescore, Status, Submission
from . import boards, protocols, rows, team_rows

HAS_A_SCORE = Q(evaluation__status=Status.SCORED)


class Standing(NamedTuple):
    value: float | None  # of the ranking metric
    rank: int | None
    error: str


def set_next_version(board_id: int, version: LabelVersion) -> None:
    board = boards.lock(board_id)
    if boards.has_begun_upgrade(board):
        board.later_version = version
    else:
        board.next_version = version
    board.save(update_fields=["next_version", "later_version"])
    boards.mark_changed(board)
    apply_if_ready(board_id)


def next_evaluations(board: Board) -> QuerySet[Evaluation]:
    """An entry's evaluations on the next version, as a subquery."""
    return Evaluation.objects.filter(submission=OuterRef("pk"), version=board.next_version_id)


def awaited_entries(board: Board) -> QuerySet[Submission]:
    """Those that must still be tried on the next version.

    An upload that has no score yet loses nothing by the change, so a stream of uploads cannot put it off.
    """
    evaluations = next_evaluations(board)
    undecided = Exists(evaluations.filter(UNFINISHED)) & ~Exists(evaluations.filter(status=Status.SCORED))
    return board.submissions.scorable().filter(~Exists(evaluations) | (HAS_A_SCORE & undecided))


def lost_entries(board: Board) -> QuerySet[Submission]:
    """Those that failed on the next version, and whose score cannot stand on it. Each has the `reason`."""
    evaluations = next_evaluations(board)
    all_failed = Exists(evaluations) & ~Exists(evaluations.exclude(status=Status.FAILED))
    reason = Subquery(evaluations.order_by("-id").values("error")[:1])
    lost = board.submissions.filter(HAS_A_SCORE, all_failed).annotate(reason=reason)
    lost = lost.exclude(evaluation__version__in=protocols.comparable_versions(board.newest_version))
    return lost.select_related("owner", "board__dataset").order_by("created_at")


def is_ready(board: Board) -> bool:
    if board.next_version_id is None:
        return False
    return not awaited_entries(board).exists() and not lost_entries(board).exists()


@transaction.atomic
def apply_if_ready(board_id: int) -> None:
    board = boards.lock(board_id)
    if is_ready(board):
        apply(board)


def plan_digest(board: Board) -> str:
    """Of the version that the board would change to, and of the entries that it would lose."""
    lost = sorted(lost_entries(board).values_list("pk", flat=True))
    return hashlib.sha256(repr((board.next_version_id, lost)).encode()).hexdigest()


@transaction.atomic
def accept_losses(board_id: int, seen_digest: str, user: User | None = None) -> None:
    """Changes the version without the entries that failed, if those are still the ones that the staff saw."""
    board = boards.lock(board_id)
    if board.next_version_id is None:
        raise Invalid(f"{board} has no next version to move to.")
    if count := awaited_entries(board).count():
        raise Invalid(f"{board} cannot move: re-score its stale entries first. Still to be tried: {count}.")
    if plan_digest(board) != seen_digest:
        raise Invalid(f"{board} has changed since you looked, so it was not moved. Look again.")
    apply(board, user)


def apply(board: Board, user: User | None = None) -> None:
    """Shows the next version, all at once. The caller has the board's lock."""
    before = standings(board)
    # The outgoing rows stay until the next change, because a request that is under way still reads them.
    rows.remove_former(board)
    board.version, board.next_version, board.later_version = board.newest_version, board.later_version, None
    board.save(update_fields=["version", "next_version", "later_version"])
    rows.choose_shown_evaluations(board, board.submissions.all())
    if board.dataset.challenge_id:  # a team's best entry may now be another
        team_rows.choose(board, board.submissions.all())
        of_challenge = Board.objects.filter(dataset__challenge=board.dataset.challenge_id, task=board.task)
        boards.mark_changed(*of_challenge.filter(dataset__is_final=True))  # it shows the public ranks
    rows.refresh(board, board.submissions.all())
    record_changes(board, before, user)


def standings(board: Board) -> dict[str, Standing]:
    ranks = rows.ranks_by_entry(board)
    shown = board.submissions.values_list(
        "pk", "evaluation__ranking_value", "evaluation__status", "evaluation__error"
    )
    return {
        pk: Standing(value, ranks.get(pk), error if status == Status.FAILED else "")
        for pk, value, status, error in shown
    }


def record_changes(board: Board, before: dict[str, Standing], user: User | None) -> None:
    """Puts every entry in the report of the re-score that led to the change, whatever scored the entry."""
    after = standings(board)
    open_rescores = Rescore.objects.filter(finished_at=None, evaluations__version=board.version)
    rescore = open_rescores.order_by("pk").last()
    if rescore:  # it may have held an entry since it began, which has already changed the ranks
        at_start = rescore.changes.filter(submission__board=board)
        for pk, value, rank in at_start.values_list("submission", "old_value", "old_rank"):
            before[pk] = Standing(value, rank, "")
    scored = [pk for pk in after if before[pk].value is not None or after[pk].value is not None]
    if not scored:
        return
    if rescore is None:
        description = f"{board} moves to v{board.version.number}"
        rescore = Rescore.objects.create(description=description, started_by=user, finished_at=timezone.now())
    rescore.changes.filter(submission__in=scored).delete()
    Change.objects.bulk_create(
        Change(
            rescore=rescore,
            submission_id=pk,
            old_value=before[pk].value,
            new_value=after[pk].value,
            old_rank=before[pk].rank,
            new_rank=after[pk].rank,
            error=after[pk].error,
            at_version_change=True,
        )
        for pk in scored
    )
