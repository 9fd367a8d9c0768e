"""Requests sent by hand, so that they can stop half way. Both the tests and a benchmark use them."""

import socket
from contextlib import ExitStack, contextmanager

import httpx


def as_bytes(method, path, token, **content):
    headers = {"Authorization": f"Bearer {token}", "X-Forwarded-Proto": "https"}
    request = httpx.Request(method, "http://localhost/", headers=headers, **content)
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    return f"{method} {path} HTTP/1.1\r\n{head}\r\n".encode() + request.read()


def upload_bytes(token, method, **files):
    return as_bytes(
        "POST", "/api/v1/submissions", token, data={"task": "bbox", "method": method}, files=files
    )


def status_of(connection):
    return int(connection.makefile("rb").readline().split()[1])


@contextmanager
def stalled(port, sent, count=1):
    """Connections that have sent these bytes, and then neither send nor read."""
    with ExitStack() as stack:
        connections = [
            stack.enter_context(socket.create_connection(("127.0.0.1", port), 30)) for _ in range(count)
        ]
        for connection in connections:
            connection.sendall(sent)
        yield connections
