from typing import Any

from django.http import HttpRequest
from ninja import Router, Status

from ..models import Board, Challenge, Team
from ..services import challenges, finals, team_quota, teams
from . import challenge_schemas as schemas
from .auth import caller, token_optional
from .schemas import problems

router = Router(tags=["challenges"])
PROBLEMS = problems(400, 401, 403, 404, 422)
TEAM, NOTHING = {200: schemas.Team, **PROBLEMS}, {204: None, **PROBLEMS}


@router.get("/challenges", auth=None, response={200: schemas.Challenges, **problems()})
def list_challenges(request: HttpRequest) -> dict[str, Any]:
    """Newest first."""
    return {"challenges": [describe(request, challenge) for challenge in challenges.visible()]}


@router.get(
    "/challenges/{name}", auth=token_optional, response={200: schemas.ChallengeInFull, **problems(401, 404)}
)
def get_challenge(request: HttpRequest, name: str) -> dict[str, Any]:
    """Its rules and dates. With a token, also your team and your invitations."""
    user, challenge = caller(request), challenges.find(name)
    team = teams.team_of(user, challenge)
    return describe(request, challenge) | {
        "description": challenge.description,
        "team": team and team.name,
        "invitations": [
            {"id": one.pk, "team": one.team.name} for one in teams.invitations_for(user, challenge)
        ],
    }


@router.post("/challenges/{name}/join", response=TEAM)
def join_challenge(request: HttpRequest, name: str) -> dict[str, Any]:
    """Accept the rules, and make a team of one. If you have a team, nothing changes."""
    return describe_team(teams.join(caller(request), challenges.find(name)))


@router.post("/challenges/{name}/leave", response=NOTHING)
def leave_team(request: HttpRequest, name: str) -> Status:
    """Your entries stay with the team. This gives no quota back."""
    teams.leave(caller(request), challenges.find(name))
    return Status(204, None)


@router.get("/challenges/{name}/team", response=TEAM)
def get_team(request: HttpRequest, name: str) -> dict[str, Any]:
    """Yours, with its quota and entries."""
    return describe_team(teams.own_team(caller(request), challenges.find(name)))


@router.patch("/challenges/{name}/team", response=TEAM)
def rename_team(request: HttpRequest, name: str, change: schemas.NewName) -> dict[str, Any]:
    return describe_team(teams.rename(caller(request), challenges.find(name), change.name))


@router.put("/challenges/{name}/team/picks", response=TEAM)
def pick_final_entries(request: HttpRequest, name: str, picks: schemas.Picks) -> dict[str, Any]:
    """They replace the earlier picks. Your best entries on the public part take the places that are left."""
    finals.set_picks(caller(request), challenges.find(name), picks.ids)
    return get_team(request, name)


@router.put("/challenges/{name}/team/invitations/{username}", response=TEAM)
def invite_to_team(request: HttpRequest, name: str, username: str) -> dict[str, Any]:
    teams.invite(caller(request), challenges.find(name), username)
    return get_team(request, name)


@router.delete("/challenges/{name}/team/invitations/{username}", response=NOTHING)
def withdraw_invitation(request: HttpRequest, name: str, username: str) -> Status:
    teams.withdraw(caller(request), challenges.find(name), username)
    return Status(204, None)


@router.post("/challenges/{name}/invitations/{int:invitation}/accept", response=TEAM)
def accept_invitation(request: HttpRequest, name: str, invitation: int) -> dict[str, Any]:
    """This accepts the rules too. If you are a team of one, your entries come along."""
    return describe_team(teams.accept(caller(request), challenges.find(name), invitation))


@router.post("/challenges/{name}/invitations/{int:invitation}/decline", response=NOTHING)
def decline_invitation(request: HttpRequest, name: str, invitation: int) -> Status:
    teams.decline(caller(request), challenges.find(name), invitation)
    return Status(204, None)


def describe(request: HttpRequest, challenge: Challenge) -> dict[str, Any]:
    stated = ("name", "title", "stage", "deadline", "accepts", "public_share", "team_size", "final_entries")
    phase = challenge.open_phase
    return {
        **{key: getattr(challenge, key) for key in stated},
        "url": request.build_absolute_uri(challenge.get_absolute_url()),
        "phases": list(challenge.phases.all()),
        "open_phase": phase and phase.name,
        "tasks": [board.task for board in public_boards(challenge)],
        "final_dataset": challenge.final_name if challenge.finished_at else None,
    }


def describe_team(team: Team) -> dict[str, Any]:
    final = {entry.pk for board in public_boards(team.challenge) for entry in finals.counting(team, board)}
    uploads = team.entries.filter(source=None).select_related("board", "owner", "evaluation")
    return {
        "name": team.name,
        "challenge": team.challenge.name,
        "members": [member.username for member in team.members],
        "invited": list(team.invitations.values_list("user__username", flat=True)),
        "quota_remaining": team_quota.remaining(team),
        "disqualified_for": team.disqualified_for or None,
        "entries": [
            {
                **{key: getattr(entry, key) for key in ("id", "method", "created_at", "status", "picked")},
                "task": entry.board.task,
                "owner": entry.owner.username,
                "ranking_value": entry.evaluation and entry.evaluation.ranking_value,
                "final": entry.pk in final,
            }
            for entry in uploads.order_by("-created_at")
        ],
    }


def public_boards(challenge: Challenge) -> list[Board]:
    return list(
        Board.objects.filter(dataset__challenge=challenge, dataset__is_final=False).select_related("version")
    )
