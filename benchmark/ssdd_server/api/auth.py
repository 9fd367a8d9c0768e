"""Tokens only. The API ignores session cookies, so no other site can make a browser call it as its user."""

from typing import cast

from django.contrib.auth.models import AnonymousUser, User
from django.http import HttpRequest
from ninja.security import HttpBearer

from ..services import tokens


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return tokens.authenticate(token)


def anonymous(request: HttpRequest) -> AnonymousUser | None:
    """A wrong token is an error, not a way to be nobody: its owner would otherwise get a puzzling 404."""
    return None if "Authorization" in request.headers else AnonymousUser()


token_required = Token()
token_optional = [token_required, anonymous]


def caller(request: HttpRequest) -> User:
    """Anonymous only where the token is optional."""
    return cast(User, request.auth)  # type: ignore[attr-defined]
