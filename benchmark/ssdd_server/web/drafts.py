"""Keeps what was typed in a long form whose session or CSRF token has lapsed."""

import secrets
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.core.cache import caches
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect, QueryDict
from django.views import csrf

from .request_handling import View, set_page_cookie

COOKIE = "draft"
KEPT_SECONDS = 24 * 3600
MAX_BYTES = 100_000  # room for any form that is within its limits; anybody can leave a draft
SIGNED_OUT = "You were signed out, so nothing was saved. Sign in, and you will find what you typed."


def login_required_with_draft(view: View) -> View:
    """The view gets `draft`: what this browser sent to it while signed out, or None."""

    @wraps(view)
    def wrapper(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if request.method == "POST" and not request.user.is_authenticated:
            return keep_draft(request)
        draft = take_draft(request) if request.user.is_authenticated else None
        return login_required(view)(request, draft=draft, **kwargs)

    wrapper.keeps_drafts = True  # type: ignore[attr-defined]
    return wrapper


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponseBase:
    """Signing in again, in another tab, changes the token. No other site may leave a draft."""
    own_page = request.headers.get("Origin") == f"{request.scheme}://{request.get_host()}"
    if own_page and request.resolver_match and hasattr(request.resolver_match.func, "keeps_drafts"):
        return keep_draft(request)
    return csrf.csrf_failure(request, reason)


def keep_draft(request: HttpRequest) -> HttpResponseRedirect:
    page = request.get_full_path()
    onward = HttpResponseRedirect(page) if request.user.is_authenticated else redirect_to_login(page)
    fields = request.POST.copy()
    fields.pop("csrfmiddlewaretoken", None)
    if len(typed := fields.urlencode()) <= MAX_BYTES:
        key = secrets.token_hex(16)
        caches["forms"].set(f"draft-{key}", typed, KEPT_SECONDS)
        set_page_cookie(request, onward, COOKIE, key, KEPT_SECONDS)
        if not request.user.is_authenticated:
            messages.warning(request, SIGNED_OUT)
    return onward


def take_draft(request: HttpRequest) -> QueryDict | None:
    key = request.COOKIES.get(COOKIE, "")
    if not (len(key) == 32 and key.isalnum()):
        return None
    draft = caches["forms"].get(f"draft-{key}")
    caches["forms"].delete(f"draft-{key}")
    return QueryDict(draft) if draft and request.method == "GET" else None
