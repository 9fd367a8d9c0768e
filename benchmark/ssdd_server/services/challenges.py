"""Finding a challenge, and locking it. Whoever changes its phases, teams, picks or quota has its lock."""

from datetime import UTC, datetime

from django.db.models import QuerySet

from ..errors import Invalid, NotFound
from ..models import Board, Challenge
from . import boards


def visible() -> QuerySet[Challenge]:
    return Challenge.objects.prefetch_related("phases")


def find(name: str) -> Challenge:
    if name.isprintable() and (found := visible().filter(name=name).first()):  # PostgreSQL raises on a NUL
        return found
    names = ", ".join(Challenge.objects.values_list("name", flat=True))
    raise NotFound(f"There is no challenge {name!r}. The challenges are: {names or 'none'}.")


def lock(challenge_id: int) -> Challenge:
    """The challenge as it now stands, locked until the transaction ends. Lock a user before it."""
    try:
        return visible().select_for_update(no_key=True).get(pk=challenge_id)
    except Challenge.DoesNotExist:
        raise NotFound("This challenge has been removed.") from None


def lock_before_deadline(challenge_id: int) -> Challenge:
    challenge = lock(challenge_id)
    if challenge.is_over:
        raise Invalid(
            f"{challenge.title} closed at {utc(challenge.deadline)}. "
            "Teams and final entries can no longer change."
        )
    return challenge


def lock_boards(challenge_id: int) -> list[Board]:
    """The public and the final ones."""
    return boards.lock_all(Board.objects.filter(dataset__challenge=challenge_id).values_list("pk", flat=True))


def utc(time: datetime) -> str:
    time = time.astimezone(UTC)
    return f"{time:%Y-%m-%d %H:%M:%S} UTC" if time.second else f"{time:%Y-%m-%d %H:%M} UTC"
