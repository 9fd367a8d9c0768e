"""API tokens. Only a hash is stored; a token has 256 random bits, so a fast hash is enough."""

import base64
import hashlib
import secrets
from contextlib import suppress
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import OperationalError
from django.utils import timezone
from django.utils.crypto import salted_hmac

from ..errors import Invalid
from ..models import Token
from .validation import validate

MAX_TOKENS = 50
LAST_USE_PRECISION = timedelta(minutes=10)  # so that not every request writes to the database


def create(user: User, name: str, secret: str = "") -> str:
    if user.tokens.count() >= MAX_TOKENS:
        raise Invalid(f"An account may have {MAX_TOKENS} tokens. Revoke one first.")
    secret = secret or derive(secrets.token_hex(32))
    token = Token(user=user, prefix=secret[:10], sha256=digest(secret))
    validate(token, {"name": name})
    token.save()
    return secret


def derive(*random_parts: str) -> str:
    """The same parts give the same secret, and it cannot be found with one of them missing."""
    bits = salted_hmac(__name__, ":".join(random_parts), algorithm="sha256").digest()
    return "ssdd_" + base64.urlsafe_b64encode(bits).decode().rstrip("=")


def revoke(user: User, token_id: int) -> None:
    user.tokens.filter(pk=token_id).delete()


def authenticate(secret: str) -> User | None:
    token = Token.objects.select_related("user").filter(sha256=digest(secret), user__is_active=True).first()
    if token is None:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > LAST_USE_PRECISION:
        with suppress(OperationalError):  # a full disk need not stop anyone from reading
            Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token.user


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
