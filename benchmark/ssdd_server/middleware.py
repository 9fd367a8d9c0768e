import json
import logging
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.utils.deprecation import MiddlewareMixin

from ssdd_eval import MAX_BYTES

from .errors import Unavailable
from .services.files import OUTAGES

log = logging.getLogger(__name__)
Handler = Callable[[HttpRequest], HttpResponse]

MAX_BODY_BYTES = MAX_BYTES + 32 * 2**20  # with room for an id map
POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


def limit_body(get_response: Handler) -> Handler:
    """Django limits everything in a request but its files, which it would write to disk whole."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or ""
        if length.isdecimal() and int(length) > MAX_BODY_BYTES:
            message = f"The upload is larger than the limit of {MAX_BYTES >> 20} MB."
            return plain_error(request, message, 413, refused=True)
        if not length and "Transfer-Encoding" in request.headers:  # Django would read it as empty
            return plain_error(request, "Send the request with a Content-Length, not in chunks.", 411)
        return get_response(request)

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


class OutageMessage(MiddlewareMixin):
    """A full disk, or a database or bucket that is down, gets a 503 that says so."""

    def process_view(self, request: HttpRequest, view: Handler, *_: object) -> HttpResponse | None:
        # The CSRF check spools a form's files to disk, out of process_exception's reach.
        if request.method == "POST" and not getattr(view, "csrf_exempt", False):
            try:
                request.POST  # noqa: B018
            except OSError as error:
                return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, UnreadablePostError):
            return plain_error(request, "The request was cut short. Nothing was saved.", 400)
        if not isinstance(error, OUTAGES):
            return None
        log.error("storage or database failed", exc_info=error)
        outage = Unavailable.because_of(error)
        response = plain_error(request, str(outage), 503)
        response["Retry-After"] = outage.retry_after
        return response


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def plain_error(request: HttpRequest, message: str, status: int, **more: object) -> HttpResponse:
    if is_api(request):
        return JsonResponse({"detail": message, **more}, status=status)
    return HttpResponse(message, "text/plain; charset=utf-8", status)
