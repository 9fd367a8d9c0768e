"""Accounts that wait for their address to be confirmed."""

import time
from datetime import timedelta

from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django.contrib.sessions.backends.base import SessionBase
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

NAME_KEPT_FOR = timedelta(days=7)
WAITING_SECONDS = 3600


def unconfirmed() -> QuerySet[User]:
    return User.objects.filter(is_active=True).exclude(emailaddress__verified=True)


def remember_waiting(session: SessionBase, user: User) -> None:
    """This browser knew the password, so for a while it may correct the address."""
    session["waiting"] = [user.pk, user.get_session_auth_hash(), time.time() + WAITING_SECONDS]


def waiting(session: SessionBase) -> User | None:
    id, password_hash, until = session.get("waiting", [None, "", 0])
    user = unconfirmed().filter(pk=id).first() if time.time() < until else None
    return user if user and user.get_session_auth_hash() == password_hash else None


@transaction.atomic
def set_address(user: User, email: str) -> EmailAddress:
    """A link that was sent to the earlier address stops working."""
    addresses = EmailAddress.objects.filter(user=user)
    addresses.filter(email=user.email.lower(), verified=False).exclude(email=email).delete()
    address = addresses.get_or_create(user=user, email=email)[0]
    address.set_as_primary()
    return address


def never_used(username: str) -> User | None:
    """The account of that name, if somebody signed up for it, and nothing would be lost with it."""
    return (
        unconfirmed()
        .filter(username__iexact=username, last_login=None, emailaddress__primary=True)
        .filter(is_staff=False, is_superuser=False, groups=None, tokens=None, submissions=None)
        .first()
    )


def is_abandoned(user: User) -> bool:
    return user.date_joined < timezone.now() - NAME_KEPT_FOR


def delete_unused(user: User) -> None:
    """Frees the name of an account that `never_used` found."""
    user.delete()
