"""Creating, changing, suspending and deleting an account."""

import secrets
from typing import NamedTuple

from allauth.account.models import EmailAddress
from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from ..errors import Invalid
from ..models import Board, Hold, Usage
from . import boards, entries, rows, teams
from .validation import validate

REFERENCE_USERNAME = "SSDD reference"  # nobody can sign up with a space


def reference_owner() -> User:
    return placeholder_account(REFERENCE_USERNAME)


def placeholder_account(username: str) -> User:
    """An account of the site's own, to which nobody can sign in."""
    user, _ = User.objects.get_or_create(username=username, defaults={"is_active": False, "password": "!"})
    return user


def administrators() -> QuerySet[User]:
    return User.objects.filter(is_active=True, is_staff=True, is_superuser=True)


def lock(*users: User) -> None:
    """Locks the administrators too, so that two of them cannot each remove the other."""
    accounts = administrators() | User.objects.filter(pk__in=[user.pk for user in users])
    list(accounts.select_for_update(no_key=True).order_by("pk"))


def refuse_the_last_administrator(user: User) -> None:
    """Call it before taking away the user's access, in the same transaction."""
    lock(user)
    if list(administrators()) == [user]:
        raise Invalid(f"{user} is the site's only administrator. Make another user an administrator first.")


def create_first_administrator() -> tuple[str, str] | None:
    """Returns the name and password of a new administrator, if the site has none who can sign in."""
    if administrators().exists():
        return None
    is_taken = User.objects.filter(username__iexact="admin").exists()
    name = f"admin-{secrets.token_hex(2)}" if is_taken else "admin"
    password = new_password()
    User.objects.create_superuser(name, password=password)
    return name, password


def new_password() -> str:
    return secrets.token_urlsafe(12)


def get_or_create(username: str) -> User:
    """A new account has no password, so only a token can use it."""
    user = User.objects.filter(username__iexact=username).first()
    if user is None:
        user = User()
        validate(user, {"username": username})
        user.set_unusable_password()
        user.save()
    return user


@transaction.atomic
def save(user: User) -> None:
    """For an account that the staff have added or edited."""
    stored = User.objects.filter(pk=user.pk).first()
    if stored and not (user.is_active and user.is_staff and user.is_superuser):
        refuse_the_last_administrator(user)
    user.save()
    if stored and stored.username != user.username:  # the boards show it
        for board in boards.lock_all(Board.objects.values_list("pk", flat=True)):
            rows.refresh(board, board.submissions.filter(owner=user))


class Recovery(NamedTuple):
    username: str
    password: str
    removed_address: str  # empty if none was removed


@transaction.atomic
def recover(username: str, *, as_administrator: bool) -> Recovery:
    """Activates the account, and gives it a new password."""
    people = User.objects.exclude(username__contains=" ")  # the placeholder accounts have a space
    user = people.select_for_update().filter(username__iexact=username).first()
    if user is None:
        names = ", ".join(people.filter(is_superuser=True).values_list("username", flat=True))
        raise Invalid(f"There is no account {username}. The site's administrators are: {names or 'none'}.")
    password, removed_address = new_password(), ""
    user.is_active = True
    user.set_password(password)
    if as_administrator:
        user.is_staff = user.is_superuser = True
    addresses = EmailAddress.objects.filter(user=user)
    # An address would have to be confirmed before signing in, and the mail may be what is broken.
    if settings.SSDD_SENDS_MAIL and user.email and not addresses.filter(verified=True).exists():
        addresses.delete()
        removed_address, user.email = user.email, ""
    user.save()
    return Recovery(user.username, password, removed_address)


@transaction.atomic
def suspend(user: User, reason: str) -> None:
    """The user cannot sign in, their tokens are revoked, and their entries are rejected."""
    refuse_the_last_administrator(user)
    User.objects.filter(pk=user.pk).update(is_active=False)
    user.tokens.all().delete()
    entries.review_all(user.submissions.exclude(hold=Hold.REJECTED), release=False, note=reason)


@transaction.atomic
def delete(user: User) -> None:
    """Deletes the account, its entries and their files."""
    refuse_the_last_administrator(user)
    teams.leave_all(user)
    entries.delete_all(user.submissions.all())
    if actions := LogEntry.objects.filter(user=user):  # the staff log outlives its authors
        actions.update(user=placeholder_account("Former staff"))
    Usage.objects.filter(user=user, challenge=None).delete()  # a team's stay, without their sender
    user.delete()
