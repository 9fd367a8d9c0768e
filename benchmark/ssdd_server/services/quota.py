"""How many uploads a user may make: accepted files and models in any 24 hours, refused files in any hour."""

import math
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from ..errors import LimitReached
from ..models import Submission, Usage

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
FORGIVEN_MODELS = 10


def remaining(user: User) -> int:
    return max(0, settings.SSDD_DAILY_QUOTA - recent(user, DAY, accepted=True).count())


def models_remaining(user: User) -> int:
    return max(0, settings.SSDD_MODEL_QUOTA - recent(user, DAY, accepted=True, is_model=True).count())


def check_models(user: User) -> None:
    quota = settings.SSDD_MODEL_QUOTA
    message = f"You have used your quota of {quota} models in 24 hours. `ssdd run` runs a model offline."
    enforce(recent(user, DAY, accepted=True, is_model=True), quota, DAY, message)
    check_refusals(user)


def check(user: User) -> None:
    quota = settings.SSDD_DAILY_QUOTA
    message = f"You have used your quota of {quota} submissions in 24 hours."
    enforce(recent(user, DAY, accepted=True), quota, DAY, message)
    check_refusals(user)


def check_refusals(user: User) -> None:
    refusals = settings.SSDD_HOURLY_REFUSALS
    message = f"{refusals} of your files were refused within an hour. `ssdd score` checks a file offline."
    enforce(recent(user, HOUR, accepted=False), refusals, HOUR, message)


def recent(user: User, window: timedelta, *, accepted: bool, is_model: bool = False) -> QuerySet[Usage]:
    since = timezone.now() - window
    return Usage.objects.filter(
        user=user.pk, accepted=accepted, is_model=is_model, challenge=None, created_at__gt=since
    )


def enforce(uploads: QuerySet[Usage], limit: int, window: timedelta, message: str) -> None:
    if limit <= 0:
        raise LimitReached("This site is not taking submissions.", int(window.total_seconds()))
    # There is room again once this one has left the window.
    newest_first = uploads.order_by("-created_at").values_list("created_at", flat=True)
    if last_allowed := newest_first[limit - 1 :].first():
        seconds, words = waiting_time(last_allowed + window - timezone.now())
        raise LimitReached(f"{message} Try again in {words}.", seconds)


def waiting_time(wait: timedelta) -> tuple[int, str]:
    """In seconds and in words, both rounded up."""
    seconds = max(1, math.ceil(wait.total_seconds()))
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    return seconds, f"{hours} h {minutes} min"


def count_upload(entry: Submission) -> None:
    """In a challenge, it counts against the team's quota alone."""
    usage = Usage.objects.create(
        user=entry.owner,
        accepted=True,
        is_model=bool(entry.model),
        submission=entry,
        created_at=entry.created_at,
        challenge_id=entry.board.dataset.challenge_id,
    )
    if entry.team:
        usage.teams.add(entry.team)


def count_refusal(user: User) -> None:
    Usage.objects.create(user=user, accepted=False)


def refund(entry: Submission) -> None:
    Usage.objects.filter(submission=entry).delete()


def forgive_model(entry: Submission) -> bool:
    """Refunds a model that failed at once, but only a few a day, as each took some CPU time."""
    if recent(entry.owner, DAY, accepted=False, is_model=True).count() >= FORGIVEN_MODELS:
        return False
    refund(entry)
    Usage.objects.create(user=entry.owner, accepted=False, is_model=True)
    return True


def forget_old() -> None:
    Usage.objects.filter(challenge=None, created_at__lt=timezone.now() - DAY).delete()
