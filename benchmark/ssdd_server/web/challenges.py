"""What each of a challenge's pages says of it."""

from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from .. import policy
from ..models import Board, Challenge, Team
from ..services import challenges, standings, teams
from ..services.caching import cached
from ..services.row_reading import Row
from .boards import task_of, tasks_in_words


def challenge_context(
    request: HttpRequest, challenge: Challenge, visible: list[Board], task: str = ""
) -> dict[str, Any]:
    """What challenge/frame.html needs. The tabs of the boards lead to `task`, or to the first."""
    team = teams.team_of(request.user, challenge)
    public, final = public_boards(challenge, visible), final_boards(challenge, visible)
    tabs = {"Overview": challenge.get_absolute_url()}
    for title, own in {"Public board": public, "Final board": final if challenge.closed_at else []}.items():
        if own:
            tabs[title] = next((board for board in own if board.task == task), own[0]).get_absolute_url()
    if team:
        tabs["Team"] = reverse("challenge_team", args=[challenge.name])
    return {
        "section": "challenges",
        "challenge": challenge,
        "team": team,
        "challenge_tabs": tabs,
        "synthetic": any(board.dataset.synthetic for board in public),
    }


def public_boards(challenge: Challenge, visible: list[Board]) -> list[Board]:
    return [board for board in visible if board.dataset.name == challenge.name]


def final_boards(challenge: Challenge, visible: list[Board]) -> list[Board]:
    return [board for board in visible if board.dataset.name == challenge.final_name]


def row_of_team(team: Team, board: Board) -> Row | None:
    def find() -> list[Row]:
        listed = team.entries.listed().filter(board=board).select_related("board__version")
        return list(standings.rows_of(listed).values())

    return next(iter(cached(board, ("team", team.pk), find)), None)


def challenge_cards(request: HttpRequest, visible: list[Board]) -> list[dict[str, Any]]:
    """For challenge/card.html: the nearest deadline first."""
    joined = set(policy.memberships(request.user).values_list("challenge", flat=True))
    taking_part = Q(teams__memberships__active=True, teams__disqualified_at=None)
    found = challenges.visible().annotate(team_count=Count("teams", filter=taking_part, distinct=True))
    cards = []
    for challenge in sorted(found, key=lambda one: abs(one.deadline - timezone.now())):
        own = public_boards(challenge, visible)
        cards.append(
            {
                "challenge": challenge,
                "tasks": tasks_in_words([task_of(board) for board in own]),
                "synthetic": any(board.dataset.synthetic for board in own),
                "teams": challenge.team_count,
                "has_joined": challenge.pk in joined,
            }
        )
    return cards
