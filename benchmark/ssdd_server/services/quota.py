"""How many uploads a user may make: accepted ones in any 24 hours, refused ones in any hour."""

import math
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from ..errors import LimitReached
from ..models import Usage

DAY, HOUR = timedelta(days=1), timedelta(hours=1)


def remaining(user: User) -> int:
    return max(0, settings.SSDD_DAILY_QUOTA - recent(user, True, DAY).count())


def check(user: User) -> None:
    quota, refusals = settings.SSDD_DAILY_QUOTA, settings.SSDD_HOURLY_REFUSALS
    enforce(
        recent(user, True, DAY), quota, DAY, f"You have used your quota of {quota} submissions in 24 hours."
    )
    enforce(
        recent(user, False, HOUR),
        refusals,
        HOUR,
        f"{refusals} of your files were refused within an hour. `ssdd score` checks a file offline.",
    )


def recent(user: User, accepted: bool, window: timedelta) -> QuerySet[Usage]:
    return Usage.objects.filter(user=user, accepted=accepted, created_at__gt=timezone.now() - window)


def enforce(uses: QuerySet[Usage], limit: int, window: timedelta, message: str) -> None:
    if limit <= 0:
        raise LimitReached("This site is not taking submissions.", int(window.total_seconds()))
    for use in uses.order_by("-created_at")[limit - 1 : limit]:
        seconds = max(1, math.ceil((use.created_at + window - timezone.now()).total_seconds()))
        hours, minutes = divmod(math.ceil(seconds / 60), 60)
        raise LimitReached(f"{message} Try again in {hours} h {minutes} min.", seconds)


def forget_old() -> None:
    Usage.objects.filter(created_at__lt=timezone.now() - DAY).delete()
