"""Makes every form safe to send twice.

A form that did its work answers with a redirect. The site remembers the last such form of each browser,
and gives the same form the same answer without running its view. Any other answer, such as a refusal or a
wrong password, is not remembered: that form runs again, and is counted again.

Django masks the CSRF token anew for each page, so the same values from a fresh page are another form.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from http.cookies import SimpleCookie
from typing import NamedTuple

from django.conf import settings
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.crypto import salted_hmac

from .errors import OUTAGES
from .locks import site_lock
from .middleware import Handler, is_api, outage_answer


class Answer(NamedTuple):
    form: str  # a keyed hash: what was typed is not kept
    location: str
    cookies: SimpleCookie


def answer_once(get_response: Handler) -> Handler:
    """Stands outside the session and CSRF middleware, as the first answer may have replaced both cookies."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or is_api(request) or settings.CSRF_COOKIE_NAME not in request.COOKIES:
            return get_response(request)
        with ExitStack() as stack:
            try:
                if "csrfmiddlewaretoken" not in request.POST:
                    return get_response(request)
                form = form_hash(request)
                stack.enter_context(site_lock(form))
                earlier = caches["forms"].get(browser_hash(request.COOKIES))
            except OUTAGES as error:
                return outage_answer(request, error)
            if earlier and earlier.form == form:
                response: HttpResponse = HttpResponseRedirect(earlier.location)
                response.cookies = earlier.cookies
                return response
            response = get_response(request)
            if isinstance(response, HttpResponseRedirect):
                remember(request, Answer(form, response.url, response.cookies))
            return response

    return middleware


def remember(request: HttpRequest, answer: Answer) -> None:
    """The second click has the old cookies if the browser dropped the first answer, and else the new."""
    new_cookies = request.COOKIES | {name: cookie.value for name, cookie in answer.cookies.items()}
    with suppress(*OUTAGES):  # the work is done, and its answer must say so
        caches["forms"].set_many(dict.fromkeys(map(browser_hash, [request.COOKIES, new_cookies]), answer))


def browser_hash(cookies: Mapping[str, str]) -> str:
    return keyed_hash(
        [cookies.get(name, "") for name in (settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME)]
    )


def form_hash(request: HttpRequest) -> str:
    """Of the parsed form, because a browser draws a new boundary each time that it sends files."""
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            files.append([field, upload.name, digest.hexdigest()])
    return keyed_hash([request.get_full_path(), list(request.POST.lists()), files])


def keyed_hash(value: object) -> str:
    return salted_hmac(__name__, json.dumps(value), algorithm="sha256").hexdigest()
