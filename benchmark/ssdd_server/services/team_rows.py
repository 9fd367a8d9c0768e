"""A team's row is its best entry. The site makes that one public, and `rows` does the rest.

The mean of its entries would punish a team for trying things, and a row for each would let it fill the board.
"""

from collections.abc import Collection, Iterable
from itertools import filterfalse

from django.db.models import F, Q, QuerySet

from ..models import Board, Hold, Membership, Status, Submission, Team
from . import protocols, rows
from .batches import in_batches

KEPT_OFF = (Hold.HELD, Hold.REJECTED)


def competing() -> QuerySet[Team]:
    """Those that have a member, and are not disqualified."""
    with_members = Membership.objects.filter(active=True).values("team")
    return Team.objects.filter(pk__in=with_members, disqualified_at=None)


def best_first(board: Board, entries: QuerySet[Submission]) -> QuerySet[Submission]:
    """Those of these entries that have a score on the board. Of two equal ones, the earlier is the better."""
    scored = entries.filter(
        evaluation__status=Status.SCORED, evaluation__version__in=protocols.comparable_versions(board.version)
    )
    return scored.order_by(F("evaluation__ranking_value").desc(nulls_last=True), "created_at", "pk")


def has_yet_to_appear(board: Board) -> bool:
    """A final board lists no entry until its challenge has finished."""
    challenge = board.dataset.challenge if board.dataset.is_final else None
    return challenge is not None and challenge.finished_at is None


def choose(board: Board, entries: QuerySet[Submission]) -> None:
    """`entries` must include all that their teams have on the board."""
    if has_yet_to_appear(board):
        return
    eligible = entries.filter(team__in=competing()).exclude(
        Q(hold__in=KEPT_OFF) | Q(source__hold__in=KEPT_OFF)
    )
    best: dict[int, str] = {}
    for team, pk in best_first(board, eligible).values_list("team", "pk"):
        best.setdefault(team, pk)
    entries.filter(public=True).update(public=False)
    for batch in in_batches(list(best.values())):
        entries.filter(pk__in=batch).update(public=True)


def refresh(locked_boards: Iterable[Board], teams: Collection[int] | None = None) -> None:
    """Makes the rows of these teams again, or of all."""
    for board in filterfalse(has_yet_to_appear, locked_boards):
        entries = board.submissions.all() if teams is None else board.submissions.filter(team__in=teams)
        choose(board, entries)
        rows.refresh(board, entries)
