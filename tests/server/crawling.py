"""Visits every address of the site in the test process. It finds them in the URL patterns."""

import io
import itertools
import random
import zipfile
from copy import deepcopy
from typing import NamedTuple
from urllib.parse import urlencode

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.urls import URLResolver, get_resolver, reverse

JSON_METHODS = ("PUT", "PATCH", "DELETE")


class Route(NamedTuple):
    name: str
    parameters: tuple[str, ...]


class Visit(NamedTuple):
    role: str
    method: str
    address: str


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


def find_routes(patterns=None, namespace="", outer=()):
    """The admin's nameless ones only redirect. Any other that has no name cannot be visited, and fails."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        parameters = (*outer, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            inner = f"{pattern.namespace}:" if pattern.namespace else namespace
            yield from find_routes(pattern.url_patterns, inner, parameters)
        elif pattern.name or namespace != "admin:":
            yield Route(f"{namespace}{pattern.name}", parameters)


def paths_of(route, values):
    """One for each combination. `values` has a list for each parameter, or for "route/parameter"."""
    choices = [values.get(f"{route.name}/{name}") or values.get(name) for name in route.parameters]
    assert all(choices), f"Give the crawl values for {route.parameters}, which {route.name} takes."
    return [
        reverse(route.name, kwargs=dict(zip(route.parameters, chosen, strict=True)))
        for chosen in itertools.product(*choices)
    ]


def visit_with_every_method(clients, path, query, forms, randomness):
    """GET, a POST of each form, and any other method that the address allows."""
    address = f"{path}?{urlencode(query, doseq=True)}" if query else path
    for role, client in clients.items():
        allowed = ""
        for number, form in enumerate([None, *forms]):
            visit = Visit(role, f"POST {number}" if form else "GET", address)
            answer = send(client, visit, form, randomness)
            allowed += answer.headers.get("Allow", "")
            yield visit, answer
            if form and answer.status in (401, 403, 405):
                break
        for method in filter(allowed.__contains__, JSON_METHODS):
            visit = Visit(role, method, address)
            yield visit, send(client, visit, {}, randomness)


def send(client, visit, form, randomness: random.Random):
    """Whatever the request changes is undone."""
    randomness.seed(repr(visit))
    cookies = deepcopy(client.cookies)
    with transaction.atomic():
        if visit.method.startswith("POST"):
            files = {"file": SimpleUploadedFile("predictions.json", form["file"])} if "file" in form else {}
            response = client.post(visit.address, form | files)
        else:
            body = "" if form is None else "{}"
            response = client.generic(visit.method, visit.address, body, "application/json")
        body = response.getvalue()
        transaction.set_rollback(True)
    client.cookies = cookies
    headers = {name: value for name, value in response.items() if name != "Expires"}
    return Answer(response.status_code, headers, unpacked(body))


def unpacked(body):
    """A zip's names and contents, without its times."""
    if not body.startswith(b"PK"):
        return body
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        return b"\n".join(name.encode() + b"\n" + unpacked(archive.read(name)) for name in archive.namelist())
