"""What every answer has in common: its security header, and how an error is told."""

import json
import logging
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.views.defaults import page_not_found

from ssdd_eval import Refusal, SSDDError

from .errors import OUTAGES, NotFound, TryLater, Unavailable, http_status

log = logging.getLogger(__name__)
Handler = Callable[[HttpRequest], HttpResponse]

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        return response

    return middleware


def explain_refused_body(get_response: Handler) -> Handler:
    """Gives the reason when the body of a request did not arrive whole, or was not taken."""

    def middleware(request: HttpRequest) -> HttpResponse:
        refusal = request.META.get("ssdd.body_refusal")
        return error_answer(request, refusal) if refusal else get_response(request)

    return middleware


def api_errors_as_json(get_response: Handler) -> Handler:
    """For those that the API's own handlers never see: an unknown address or method, or a fault of ours."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code >= 400 and is_api(request) and "json" not in response["Content-Type"]:
            detail = f"{response.reason_phrase}: {request.method} {request.path}. See /api/v1/docs."
            response.content, response["Content-Type"] = json.dumps({"detail": detail}), "application/json"
            response["Content-Length"] = len(response.content)
        return response

    return middleware


class ExplainErrors(MiddlewareMixin):
    """Answers a service's error with its message. A full disk, or a service that is down, gets a 503."""

    def process_view(self, request: HttpRequest, view: Handler, *_: object) -> HttpResponse | None:
        # The CSRF check spools a form's files to disk, out of process_exception's reach.
        if request.method == "POST" and not getattr(view, "csrf_exempt", False):
            try:
                request.POST  # noqa: B018
            except OSError as error:
                return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, NotFound):
            return page_not_found(request, error)
        if isinstance(error, SSDDError):  # from a view that does not explain errors itself, such as allauth's
            return error_answer(request, error)
        return outage_answer(request, error) if isinstance(error, OUTAGES) else None


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def outage_answer(request: HttpRequest, error: Exception) -> HttpResponse:
    log.error("storage or database failed", exc_info=error)
    return error_answer(request, Unavailable.because_of(error))


def error_answer(request: HttpRequest, error: SSDDError) -> HttpResponse:
    status = http_status(error)
    response: HttpResponse
    if is_api(request):
        flag = {"refused": True} if isinstance(error, Refusal) else {}
        response = JsonResponse({"detail": str(error), **flag}, status=status)
    else:
        # Without the request, whose user would have to be read from a database that may be down.
        page = render_to_string("400.html", {"reason": str(error), "status": status})
        response = HttpResponse(page, status=status)
    return with_retry_after(response, error)


def with_retry_after(response: HttpResponse, error: SSDDError) -> HttpResponse:
    if isinstance(error, TryLater):
        response["Retry-After"] = error.retry_after
    return response
