"""A request's body arrives in the event loop, so a slow client blocks no thread. It is used whole, or not."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Any, ClassVar

from django.conf import settings

from ssdd_eval import SSDDError, TooLarge
from ssdd_eval.reading.limits import MAX_BYTES

from ..errors import CutShort, Unavailable
from ..services.submit import MAX_BODY_BYTES

Receive = Callable[[], Awaitable[Mapping[str, Any]]]

MAX_BYTES_ON_DISK = max(2**31, 4 * MAX_BODY_BYTES)  # of all the bodies of a process, as anyone can send one
BYTES_IN_MEMORY = 2**18
SILENCE_SECONDS = 60


class Body:
    total_bytes: ClassVar[int] = 0

    def __init__(self) -> None:
        self.file = SpooledTemporaryFile(BYTES_IN_MEMORY)  # noqa: SIM115
        self.size = 0

    async def receive(self, receive: Receive, stated_size: int) -> SSDDError | None:
        """Returns the reason, if the body cannot be used."""
        try:
            check_size(stated_size)
            while True:
                message = await receive()
                if message["type"] == "http.disconnect":  # which gunicorn also says after a long silence
                    raise CutShort("The request was cut short. Nothing was saved.")
                self.append(message.get("body", b""))
                if not message.get("more_body"):
                    self.file.seek(0)
                    return None
        except SSDDError as error:
            self.close()
            return error
        except OSError as error:
            self.close()
            return Unavailable.because_of(error)

    def append(self, part: bytes) -> None:
        self.size += len(part)
        Body.total_bytes += len(part)
        check_size(self.size)
        if self.size > BYTES_IN_MEMORY and Body.total_bytes > MAX_BYTES_ON_DISK:
            raise Unavailable("The server is busy receiving other files. Try again in a minute.", 60)
        self.file.write(part)

    def close(self) -> None:
        Body.total_bytes -= self.size
        self.size = 0
        with suppress(OSError):  # on a full disk, what is still buffered cannot be written
            self.file.close()


def check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise TooLarge(
            f"The upload is larger than the limit of {MAX_BYTES >> 20} MB for predictions, "
            f"and of {settings.SSDD_MODEL_MB} MB for a model."
        )


async def discard_the_rest(receive: Receive) -> None:
    """A client that is still sending would see a broken connection, and not our reason for refusing."""

    async def discard() -> None:
        while (await receive()).get("more_body"):
            pass

    with suppress(asyncio.TimeoutError):
        await asyncio.wait_for(discard(), SILENCE_SECONDS)
