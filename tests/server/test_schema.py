"""Schemathesis against gunicorn and PostgreSQL, which is stricter about text than SQLite."""

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.server.small_sets import CHALLENGE_TOML, write_set

OPERATIONS = [
    ("POST", "/api/v1/submissions"),
    ("GET", "/api/v1/submissions"),
    ("GET", "/api/v1/submissions/{id}"),
    ("GET", "/api/v1/submissions/{id}/runs"),
    ("GET", "/api/v1/submissions/{id}/estimates"),
    ("GET", "/api/v1/submissions/{id}/file"),
    ("GET", "/api/v1/submissions/{id}/id-map"),
    ("GET", "/api/v1/submissions/{id}/model"),
    ("PATCH", "/api/v1/submissions/{id}"),
    ("GET", "/api/v1/leaderboards/{dataset}/{task}"),
    ("GET", "/api/v1/datasets"),
    ("GET", "/api/v1/me"),
    ("DELETE", "/api/v1/submissions/{id}"),
    ("GET", "/api/v1/datasets/{dataset}/download"),
    ("GET", "/api/v1/challenges"),
    ("GET", "/api/v1/challenges/{name}"),
    ("POST", "/api/v1/challenges/{name}/join"),
    ("GET", "/api/v1/challenges/{name}/team"),
    ("PATCH", "/api/v1/challenges/{name}/team"),
    ("PUT", "/api/v1/challenges/{name}/team/picks"),
    ("PUT", "/api/v1/challenges/{name}/team/invitations/{username}"),
    ("DELETE", "/api/v1/challenges/{name}/team/invitations/{username}"),
    ("POST", "/api/v1/challenges/{name}/invitations/{invitation}/accept"),
    ("POST", "/api/v1/challenges/{name}/invitations/{invitation}/decline"),
    ("POST", "/api/v1/challenges/{name}/leave"),
]


@pytest.fixture(scope="module")
def schema(stack):
    return schemathesis.openapi.from_dict(stack.web.http.get("/api/v1/openapi.json").json())


@pytest.fixture(scope="module")
def owner(stack, sample, tmp_path_factory):
    """A token, and the id of one of its entries. The site gains a challenge."""
    folder = write_set(tmp_path_factory.mktemp("fuzzed") / "ships").parent
    (folder / "harbour.toml").write_text(CHALLENGE_TOML.format(name="harbour", closes="2999-01-01T00:00:00Z"))
    stack.web.manage("load_challenge", folder / "harbour.toml")
    token = stack.web.token("fuzzer")
    return token, stack.web.submit(token, sample, public=True)["id"]


def test_every_operation_is_tried(schema):
    paths = schema.raw_schema["paths"]
    assert {(method.upper(), path) for path in paths for method in paths[path]} == set(OPERATIONS)


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_no_request_gives_a_500_or_an_answer_outside_the_schema(stack, schema, owner, sample, method, path):
    token, id = owner
    operation, real = schema[path][method], {"id": id, "dataset": "demo", "task": "bbox", "name": "harbour"}
    examples = 8 if "challenges" in path else 20
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)
    session = requests.Session()
    session.trust_env = False

    @settings(max_examples=examples, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(cases, st.booleans())
    def call(case, deep):
        if deep:  # made-up ids and files would all be turned away at the door
            known = {name: real[name] for name in real if f"{{{name}}}" in path}
            case.path_parameters = (case.path_parameters or {}) | known
            if method == "POST" and isinstance(case.body, dict):
                case.body = case.body | {"file": sample, "task": "bbox", "dataset": "demo"}
        headers = {"Authorization": f"Bearer {token}", "X-Forwarded-Proto": "https"}
        response = case.call(f"http://127.0.0.1:{stack.proxy.upstream_port}", session, headers, timeout=60)
        case.validate_response(response, checks=[not_a_server_error, response_schema_conformance])

    with session:
        call()
