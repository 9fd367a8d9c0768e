"""What every view needs of a request and its answer."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.http import content_disposition_header

from ssdd_eval import SSDDError

from ..errors import Invalid, NotFound, Unavailable, http_status
from ..middleware import with_retry_after

View = Callable[..., HttpResponseBase]


class SignedIn(HttpRequest):
    """The request of a view behind login_required."""

    user: User


def choice(request: HttpRequest, name: str, options: Iterable[str]) -> str:
    """A parameter of the address that must be one of the options. The first is its default."""
    allowed = list(options)
    value = request.GET.get(name) or allowed[0]
    if value not in allowed:
        raise Invalid(f"“{name}” must be one of: {', '.join(filter(None, allowed))}.")
    return value


def listed_in(request: HttpRequest, name: str) -> list[str]:
    """A parameter that may be repeated, or hold commas. Each value is given once."""
    values = (value.strip() for text in request.GET.getlist(name) for value in text.split(","))
    return list(dict.fromkeys(filter(None, values)))


def whole_number(request: HttpRequest, name: str) -> int | None:
    if not (text := request.GET.get(name)):
        return None
    if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise Invalid(f"“{name}” must be a whole number from 1.")
    return int(text)


def page_number(request: HttpRequest) -> int:
    return whole_number(request, "page") or 1


def attachment(contents: str | bytes, content_type: str, file_name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, file_name)}
    return HttpResponse(contents, content_type, headers=headers)


def errors_as_pages(view: View) -> View:
    """Answers a bad address, or a service's refusal, with a page that gives the reason."""

    @wraps(view)
    def wrapper(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, **kwargs)
        except NotFound:
            raise  # the usual page, which does not tell a hidden entry from a missing one
        except SSDDError as error:
            status = 400 if isinstance(error, Invalid) else http_status(error)
            refresh = error.retry_after if isinstance(error, Unavailable) and request.method == "GET" else 0
            reason = f"{error} This page reloads by itself." if refresh else str(error)
            page = render(request, "400.html", {"reason": reason, "status": status}, status=status)
            if refresh:
                page["Refresh"] = refresh
            return with_retry_after(page, error)

    return wrapper


def set_page_cookie(
    request: HttpRequest, response: HttpResponseBase, name: str, value: str, seconds: int
) -> None:
    """One that comes back to the request's page alone, and that no script can read."""
    response.set_cookie(
        name, value, seconds, path=request.path, secure=request.is_secure(), httponly=True, samesite="Lax"
    )
