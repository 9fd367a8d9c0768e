"""Requests that end early, and answers that come early."""

import socket

import httpx
import pytest

from ssdd_server.middleware import MAX_BODY_BYTES


@pytest.fixture(scope="module")
def token(stack):
    return stack.web.token("dropper")


def test_an_upload_that_drops_after_its_file_is_not_taken_without_its_id_map(stack, token, sample):
    headers = {"Authorization": f"Bearer {token}", "X-Forwarded-Proto": "https"}
    fields, files = {"task": "bbox", "method": "Dropped"}, {"file": sample, "id_map": b" " * 1000}
    request = httpx.Request("POST", "http://localhost/", headers=headers, data=fields, files=files)
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection(("127.0.0.1", stack.proxy.upstream_port)) as connection:
        connection.sendall(
            f"POST /api/v1/submissions HTTP/1.1\r\n{head}\r\n".encode() + request.read()[:-500]
        )
        connection.shutdown(socket.SHUT_WR)
        assert connection.makefile().readline().split()[1] == "400"
    assert stack.web.query("SELECT 1 FROM ssdd_submission WHERE method = 'Dropped'") == []


def test_a_large_upload_hears_why_it_was_turned_away(stack, token):
    assert stack.web.upload("ssdd_wrong", bytes(20 * 2**20)).status_code == 401
    assert stack.web.upload(token, bytes(MAX_BODY_BYTES + 1)).status_code == 413
