"""The HTTP API. Every error is {"detail": "…"}."""

from importlib.metadata import version

from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, ValidationError

from ssdd_eval import SSDDError

from ..middleware import error_answer
from . import challenges, leaderboards, submissions
from .auth import token_required

api = NinjaAPI(
    title="SSDD benchmark",
    version=version("ssdd-benchmark"),
    description="Submit predictions, and read scores and leaderboards. Metrics are fractions, or degrees.",
    urls_namespace="api",
    auth=token_required,
    docs=Swagger(settings={"validatorUrl": None}),
)
for module in (submissions, leaderboards, challenges):
    api.add_router("", module.router)


def problem(request: HttpRequest, detail: str, status: int) -> HttpResponse:
    return api.create_response(request, {"detail": detail}, status=status)


@api.exception_handler(SSDDError)
def refused(request: HttpRequest, error: SSDDError) -> HttpResponse:
    return error_answer(request, error)


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    return problem(request, " ".join(f"{item['loc'][-1]}: {item['msg']}." for item in error.errors), 422)


@api.exception_handler(AuthenticationError)
def unauthenticated(request: HttpRequest, _: AuthenticationError) -> HttpResponse:
    response = problem(request, "Send a valid API token, as the header `Authorization: Bearer TOKEN`.", 401)
    response["WWW-Authenticate"] = "Bearer"
    return response


@api.exception_handler(MultiPartParserError)
@api.exception_handler(SuspiciousOperation)
def malformed(request: HttpRequest, error: Exception) -> HttpResponse:
    return problem(request, f"The request is malformed: {error}", 400)
