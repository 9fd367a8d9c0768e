"""How many uploads a team may make. Whoever comes from another team brings that team's uploads along."""

import math
from datetime import datetime

from django.db.models import Count, QuerySet
from django.utils import timezone

from ..errors import Invalid, LimitReached
from ..models import Challenge, Phase, Team, Usage
from .challenges import utc
from .quota import DAY, waiting_time


def remaining(team: Team) -> int:
    phase, now = team.challenge.open_phase, timezone.now()
    if phase is None:
        return 0
    left = phase.daily_quota - recent(team, phase, now).count()
    if has_carried_uploads(team):
        left = min(left, allowance(team.challenge, now) - team.uploads.count())
    return max(0, left)


def check(team: Team, challenge: Challenge, phase: Phase, time: datetime) -> None:
    free_at: datetime | None = time
    reason = f"Your team has used its quota of {phase.daily_quota} submissions in 24 hours."
    if last_allowed := recent(team, phase, time).order_by("-created_at")[phase.daily_quota - 1 :].first():
        free_at = last_allowed.created_at + DAY
        if free_at >= phase.closes:
            next_phase = challenge.phase_after(time)
            free_at = next_phase.opens if next_phase else None
    if free_at and has_carried_uploads(team):
        count = team.uploads.count()
        caught_up_at = first_room(challenge, count)
        if caught_up_at is None or caught_up_at > free_at:
            free_at = caught_up_at
            reason = (
                f"With those of their earlier teams, your team's members have made {count} submissions. "
                "That is all that the quota allows one team so far."
            )
    now = timezone.now()
    if free_at is None:
        seconds = math.ceil((challenge.deadline - now).total_seconds())
        raise LimitReached(
            f"{reason} It gets no more before the deadline, {utc(challenge.deadline)}.", max(1, seconds)
        )
    if free_at > time:
        seconds, words = waiting_time(free_at - now)
        raise LimitReached(f"{reason} Try again in {words}, at {utc(free_at)}.", seconds)


def carry(uploads: QuerySet[Usage], team: Team, challenge: Challenge) -> None:
    """Counts a new member's earlier uploads against the team too."""
    brought, own = set(uploads.values_list("pk", flat=True)), set(team.uploads.values_list("pk", flat=True))
    together, limit = len(brought | own), allowance(challenge, challenge.deadline)
    if together > max(limit, len(brought), len(own)):
        raise Invalid(
            f"You cannot join {team}. Together you have made {together} submissions, "
            f"and the quota allows one team {limit} in the whole challenge."
        )
    team.uploads.add(*brought)


def recent(team: Team, phase: Phase, time: datetime) -> QuerySet[Usage]:
    """Each phase begins with its full quota."""
    in_phase = team.uploads.filter(created_at__gte=phase.opens, created_at__lt=phase.closes)
    return in_phase.filter(created_at__gt=time - DAY)


def has_carried_uploads(team: Team) -> bool:
    own = Usage.objects.filter(pk__in=team.uploads.values("pk"))
    return own.annotate(team_count=Count("teams")).filter(team_count__gt=1).exists()


def allowance(challenge: Challenge, time: datetime) -> int:
    """The most uploads that one team can have made by then."""
    return sum(
        phase.daily_quota * min(days_of(phase), (time - phase.opens) // DAY + 1)
        for phase in challenge.phases.all()
        if phase.opens <= time
    )


def first_room(challenge: Challenge, count: int) -> datetime | None:
    """When the allowance first exceeds this count, if it ever does."""
    for phase in challenge.phases.all():
        if (day := count // phase.daily_quota) < days_of(phase):
            return phase.opens + day * DAY
        count -= phase.daily_quota * days_of(phase)
    return None


def days_of(phase: Phase) -> int:
    return math.ceil((phase.closes - phase.opens) / DAY)
