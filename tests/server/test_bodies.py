"""Requests that stall, end early or are too large, and answers that come early."""

import re
import socket

import httpx
import pytest

from tests.server.slow_clients import as_bytes, stalled, status_of, upload_bytes

TOO_LARGE = 600 * 2**20
MORE_THAN_ALL_THREADS = 60


@pytest.fixture(scope="module")
def token(stack):
    return stack.web.token("dropper")


@pytest.fixture
def port(stack):
    """The site's own, behind the proxy."""
    return stack.proxy.upstream_port


def test_stalled_uploads_hold_up_nobody_and_can_still_finish(stack, port, token, sample):
    request = upload_bytes(token, "Stalled", file=sample)
    with stalled(port, request[:5000], MORE_THAN_ALL_THREADS) as connections:
        for _ in range(6):
            assert httpx.get(f"http://127.0.0.1:{port}/healthz", timeout=15, trust_env=False).is_success
        assert stack.web.submit(token, sample)["status"] == "scored"
        connections[0].sendall(request[5000:])
        assert status_of(connections[0]) == 202
    assert stack.web.query("SELECT count(*) FROM ssdd_submission WHERE method = 'Stalled'") == [(1,)]


def test_an_upload_that_drops_after_its_file_is_not_taken_without_its_id_map(stack, port, token, sample):
    with stalled(port, upload_bytes(token, "Dropped", file=sample, id_map=b" " * 1000)[:-500]) as [
        connection
    ]:
        connection.shutdown(socket.SHUT_WR)
        assert not connection.makefile("rb").read().startswith(b"HTTP/1.1 2")
    assert stack.web.submit(token, sample)["status"] == "scored"
    assert stack.web.query("SELECT 1 FROM ssdd_submission WHERE method = 'Dropped'") == []


def test_an_upload_in_chunks_is_taken(port, token, sample):
    head, _, body = upload_bytes(token, "Chunked", file=sample).partition(b"\r\n\r\n")
    head = re.sub(rb"content-length: \d+", b"Transfer-Encoding: chunked", head)
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:999], body[999:], b""))
    with stalled(port, head + b"\r\n\r\n" + chunks) as [connection]:
        assert status_of(connection) == 202


def test_a_large_upload_hears_why_it_was_turned_away(stack, token):
    assert stack.web.upload("ssdd_wrong", bytes(20 * 2**20)).status_code == 401
    answer = stack.web.upload(token, bytes(130 * 2**20))
    assert (answer.status_code, answer.json()["refused"]) == (413, True)
    assert "over the limit of 128 MB" in answer.json()["detail"]


def test_a_form_that_is_too_large_gets_a_page_before_it_is_sent(port, token):
    head = as_bytes("POST", "/submit/", token).replace(b"length: 0", b"length: %d" % TOO_LARGE)
    with stalled(port, head) as [connection]:
        answer = connection.recv(2**16)
    assert answer.startswith(b"HTTP/1.1 413") and b"text/html" in answer


def test_a_body_that_is_larger_than_any_model_is_refused_before_it_is_sent(port, token):
    head = as_bytes("POST", "/api/v1/submissions", token).replace(b"length: 0", b"length: %d" % TOO_LARGE)
    with stalled(port, head) as [connection]:
        assert status_of(connection) == 413
