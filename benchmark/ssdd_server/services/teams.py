"""Joining a challenge, and forming its teams. An entry stays with its team when its owner leaves."""

from itertools import count

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from .. import policy
from ..errors import Forbidden, Invalid
from ..models import Board, Challenge, Invitation, Membership, Team
from . import boards, challenges, team_quota, team_rows
from .validation import storable, validate

MAX_INVITATIONS = 20  # that one team has open


def team_of(user: policy.Visitor, challenge: Challenge) -> Team | None:
    membership = policy.memberships(user).filter(challenge=challenge).select_related("team").first()
    if membership is None:
        return None
    membership.team.challenge = challenge
    return membership.team


def own_team(user: User, challenge: Challenge) -> Team:
    if team := team_of(user, challenge):
        return team
    raise Forbidden(
        f"You have not joined {challenge.title}. Accept its rules on its page, "
        f"{challenge.get_absolute_url()}, or run `ssdd join {challenge.name}`."
    )


def team_in_good_standing(user: User, challenge: Challenge) -> Team:
    team = own_team(user, challenge)
    if team.disqualified_at:
        raise Forbidden(f"The organisers have disqualified your team. Their reason: {team.disqualified_for}")
    return team


def invitations_for(user: policy.Visitor, challenge: Challenge) -> QuerySet[Invitation]:
    if not user.is_authenticated or challenge.is_over:
        return Invitation.objects.none()
    return Invitation.objects.filter(user=user.pk, team__challenge=challenge).select_related("team")


@transaction.atomic
def join(user: User, challenge: Challenge) -> Team:
    """Accepts the rules, and makes a team of one. Someone who left a team empty gets its entries back."""
    challenge = challenges.lock(challenge.pk)
    if team := team_of(user, challenge):
        return team
    if not policy.can_join(user, challenge):
        raise Forbidden(
            f"You cannot join {challenge.title}: its deadline was {challenges.utc(challenge.deadline)}."
        )
    left = challenge.teams.filter(memberships__user=user).first()
    if left and not left.members.exists() and (left.disqualified_at or left.entries.exists()):
        team = left
    else:
        team = challenge.teams.create(name=free_name(challenge, user.username))
    move(user, team, challenge)
    return team


@transaction.atomic
def rename(user: User, challenge: Challenge, name: str) -> Team:
    challenge = challenges.lock_before_deadline(challenge.pk)
    team = team_in_good_standing(user, challenge)
    validate(team, {"name": name})
    if challenge.teams.exclude(pk=team.pk).filter(name__iexact=team.name).exists():
        raise Invalid(f"Another team is called {team.name}. Choose another name.")
    team.save(update_fields=["name"])
    team_rows.refresh(challenges.lock_boards(challenge.pk), [team.pk])
    return team


@transaction.atomic
def invite(user: User, challenge: Challenge, username: str) -> Invitation:
    challenge = challenges.lock_before_deadline(challenge.pk)
    team, guest = team_in_good_standing(user, challenge), find_user(username)
    if team.members.contains(guest):
        raise Invalid(f"{guest} is already in your team.")
    check_room(team, challenge)
    if team.invitations.exclude(user=guest).count() >= MAX_INVITATIONS:
        raise Invalid(f"Your team has {MAX_INVITATIONS} open invitations. Withdraw one first.")
    return team.invitations.get_or_create(user=guest)[0]


@transaction.atomic
def withdraw(user: User, challenge: Challenge, username: str) -> None:
    team = own_team(user, challenges.lock(challenge.pk))
    if team.members.filter(pk__in=named(username)).exists():
        raise Invalid(f"{username} has already accepted, and is in your team.")
    team.invitations.filter(user__in=named(username)).delete()


@transaction.atomic
def accept(user: User, challenge: Challenge, invitation_id: int) -> Team:
    """It accepts the rules too. A team of one comes along, with its entries."""
    challenge = challenges.lock_before_deadline(challenge.pk)
    invitation = invitations_for(user, challenge).filter(pk=invitation_id).first()
    current = team_of(user, challenge)
    if invitation is None:
        where = f" You are in the team {current}." if current else ""
        raise Invalid(f"This invitation was withdrawn, or you have already answered it.{where}")
    team = invitation.team
    check_room(team, challenge)
    if current and team_in_good_standing(user, challenge).members.count() > 1:
        raise Invalid(f"You are in the team {current}, which has other members. Leave it first.")
    if current:
        challenges.lock_boards(challenge.pk)
        current.entries.update(team=team, picked=False)
    move(user, team, challenge)
    return team


@transaction.atomic
def decline(user: User, challenge: Challenge, invitation_id: int) -> None:
    invitations_for(user, challenges.lock(challenge.pk)).filter(pk=invitation_id).delete()


@transaction.atomic
def leave(user: User, challenge: Challenge) -> None:
    challenge = challenges.lock(challenge.pk)
    if team_of(user, challenge):
        team = team_in_good_standing(user, challenges.lock_before_deadline(challenge.pk))
        team.memberships.filter(user=user).update(active=False, left_at=timezone.now())
        after_departure(team)


def leave_all(user: User) -> None:
    """For an account that is being deleted, whether or not the deadlines have passed."""
    joined = sorted(user.memberships.values_list("challenge", flat=True))
    for challenge_id in joined:
        challenges.lock(challenge_id)
    if joined:  # with those of its entries, so that all are locked in one order
        concerned = Q(dataset__challenge__in=joined) | Q(pk__in=user.submissions.values("board"))
        boards.lock_all(Board.objects.filter(concerned).values_list("pk", flat=True))
    for membership in user.memberships.select_related("team"):
        membership.delete()
        after_departure(membership.team)


def disqualify(team: Team, reason: str) -> None:
    """The team loses its rows, on the final board too. Its members are told the reason."""
    cleaned = Team()
    validate(cleaned, {"disqualified_for": reason.strip()})
    if not cleaned.disqualified_for:
        raise Invalid("Give a reason. The team's members will see it.")
    change_standing(team, disqualified_at=timezone.now(), disqualified_for=cleaned.disqualified_for)


def reinstate(team: Team) -> None:
    change_standing(team, disqualified_at=None, disqualified_for="")


@transaction.atomic
def change_standing(team: Team, **fields: object) -> None:
    challenges.lock(team.challenge_id)
    if not Team.objects.filter(pk=team.pk).update(**fields):
        raise Invalid(f"The team {team} no longer exists.")
    team.refresh_from_db()
    if team.disqualified_at:
        team.invitations.all().delete()
    team_rows.refresh(challenges.lock_boards(team.challenge_id), [team.pk])


def move(user: User, team: Team, challenge: Challenge) -> None:
    membership = Membership.objects.filter(user=user, challenge=challenge).first()
    former = membership.team if membership and membership.team != team else None
    if membership and former:
        seen = former.uploads.filter(created_at__lte=membership.left_at or timezone.now())
        team_quota.carry(seen, team, challenge)
    Membership.objects.update_or_create(
        user=user, challenge=challenge, defaults={"team": team, "active": True, "left_at": None}
    )
    team.invitations.filter(user=user).delete()
    if team.entries.exists():
        team_rows.refresh(challenges.lock_boards(challenge.pk), [team.pk])
    if former:
        after_departure(former)


def after_departure(team: Team) -> None:
    """An empty team has no row. It stays for as long as anything refers to it."""
    if team.members.exists():
        return
    team.invitations.all().delete()
    if team.entries.exists():
        team_rows.refresh(challenges.lock_boards(team.challenge_id), [team.pk])
    elif team.memberships.exists() or team.uploads.exists():
        team.name = free_name(team.challenge, f"Former team {team.pk}")
        team.save(update_fields=["name"])
    else:
        team.delete()


def check_room(team: Team, challenge: Challenge) -> None:
    if team.members.count() >= challenge.team_size:
        raise Invalid(f"The team {team} is full. The limit on a team's size is {challenge.team_size}.")


def named(username: str) -> QuerySet[User]:
    return User.objects.filter(username__iexact=storable(username).strip())


def find_user(username: str) -> User:
    if user := named(username).filter(is_active=True).first():
        return user
    raise Invalid(f"There is no account {username[:150]!r}. Ask for their username on this site.")


def free_name(challenge: Challenge, wanted: str) -> str:
    names = (wanted[:60] if number == 1 else f"{wanted[:50]} {number}" for number in count(1))
    return next(name for name in names if not challenge.teams.filter(name__iexact=name).exists())
