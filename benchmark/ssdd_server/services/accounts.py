"""An account as a whole."""

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from ..errors import Invalid
from ..models import Hold
from . import entries

REFERENCE_USERNAME = "SSDD reference"  # nobody can sign up with a space


def reference_owner() -> User:
    return stand_in(REFERENCE_USERNAME)


def stand_in(username: str) -> User:
    return User.objects.get_or_create(username=username, defaults={"is_active": False, "password": "!"})[0]


def administrators() -> QuerySet[User]:
    return User.objects.filter(is_active=True, is_staff=True, is_superuser=True)


def lock(*users: User) -> None:
    """With the administrators, so that two of them cannot each remove the other."""
    rows = administrators() | User.objects.filter(pk__in=[user.pk for user in users])
    list(rows.select_for_update(no_key=True).order_by("pk"))


def refuse_the_last_administrator(user: User) -> None:
    """Call it before taking away the user's access, in the same transaction."""
    lock(user)
    if list(administrators()) == [user]:
        raise Invalid(f"{user} is the site's only administrator. Make another user an administrator first.")


@transaction.atomic
def suspend(user: User, reason: str) -> None:
    """The user cannot sign in, their tokens are revoked, and their entries are rejected."""
    refuse_the_last_administrator(user)
    User.objects.filter(pk=user.pk).update(is_active=False)
    user.tokens.all().delete()
    entries.review_all(user.submissions.exclude(hold=Hold.REJECTED), release=False, note=reason)


@transaction.atomic
def delete(user: User) -> None:
    """Delete the account, its entries and their files."""
    refuse_the_last_administrator(user)
    entries.delete_all(user.submissions.all())
    if actions := LogEntry.objects.filter(user=user):  # the staff log outlives its authors
        actions.update(user=stand_in("Former staff"))
    user.delete()
