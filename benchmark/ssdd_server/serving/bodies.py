"""Request bodies are read whole, or not used at all."""

from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from ..middleware import MAX_BODY_BYTES

Application = Callable[[dict[str, Any], Any], Any]


class Body:
    """gunicorn ends a body early when its connection drops, and Django would accept the fields so far."""

    def __init__(self, stream: IO[bytes], length: int) -> None:
        self.stream, self.left = stream, length

    def read(self, size: int) -> bytes:
        return self.counted(self.stream.read(size), size)

    def readline(self, size: int) -> bytes:
        return self.counted(self.stream.readline(size), size)

    def counted(self, data: bytes, wanted: int) -> bytes:
        self.left -= len(data)
        if wanted and self.left and not data:
            raise ConnectionAbortedError(f"{self.left} bytes of the request never came")
        return data


def reading_whole(application: Application) -> Application:
    def wrapper(environ: dict[str, Any], start_response: Any) -> Any:
        body = environ["wsgi.input"] = Body(environ["wsgi.input"], int(environ.get("CONTENT_LENGTH") or 0))
        response = application(environ, start_response)
        # A client that is still sending would see a broken connection, and not our reason for refusing.
        with suppress(OSError):
            while 0 < body.left <= MAX_BODY_BYTES:
                body.read(2**16)
        return response

    return wrapper
