"""An account as a whole."""

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.db import transaction

from . import entries

REFERENCE_USERNAME = "SSDD reference"  # nobody can sign up with a space


def reference_owner() -> User:
    return stand_in(REFERENCE_USERNAME)


def stand_in(username: str) -> User:
    return User.objects.get_or_create(username=username, defaults={"is_active": False, "password": "!"})[0]


@transaction.atomic
def delete(user: User) -> None:
    """Delete the account, its entries and their files."""
    list(User.objects.select_for_update(no_key=True).filter(pk=user.pk))
    for submission in user.submissions.order_by("board_id"):  # the order in which boards are locked
        entries.delete(submission)
    if actions := LogEntry.objects.filter(user=user):  # the staff log outlives its authors
        actions.update(user=stand_in("Former staff"))
    user.delete()
