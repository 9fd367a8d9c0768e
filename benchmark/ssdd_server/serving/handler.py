"""Between gunicorn's event loop, which waits for clients, and the threads that run Django."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.core.signals import request_started
from django.http import HttpResponseBase, StreamingHttpResponse
from django.utils import timezone

from ..services.arrivals import ARRIVED_AT, Arrival
from .bodies import Body, Receive, discard_the_rest
from .waiting import WaitingRequests

# Each thread keeps a database connection. Four processes stay under PostgreSQL's usual limit of 100.
READING_THREADS, WRITING_THREADS = 12, 6
STREAMED_BYTES = 2**18


class Handler(ASGIHandler):
    """Django's own would start a thread and open a database connection for each request, without limit.

    It would also take a body of any size, and load a whole download into memory.
    """

    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        # Separate pools, so that no number of uploads and logins keeps a board waiting.
        self.reading_threads = ThreadPoolExecutor(READING_THREADS)
        self.writing_threads = ThreadPoolExecutor(WRITING_THREADS)
        self.waiting = WaitingRequests()

    async def __call__(self, scope: Any, receive: Receive, send: Any) -> None:
        if scope["type"] != "http":
            return
        with closing(Body()) as body:
            stated_size = int(dict(scope["headers"]).get(b"content-length", 0))
            refusal = await body.receive(receive, stated_size)
            arrived_at = timezone.now()
            request, bad_request = self.create_request(scope, body.file)
            if request is None:
                return await self.send_response(bad_request, send)  # type: ignore[arg-type]
            request.META["CONTENT_LENGTH"] = str(body.size)  # a body in chunks states none
            request.META["ssdd.body_refusal"] = refusal
            request.META[ARRIVED_AT] = arrived_at
            if refusal:
                await self.send_answer(await self.answer(request, self.reading_threads), send)
                await discard_the_rest(receive)
            elif request.method in ("GET", "HEAD"):
                await self.answer_unless_client_leaves(request, receive, send)
            else:
                with self.waiting.including(Arrival(arrived_at, request.headers.get("Idempotency-Key", ""))):
                    response = await self.answer(request, self.writing_threads)
                await self.send_answer(response, send)

    async def answer_unless_client_leaves(self, request: ASGIRequest, receive: Receive, send: Any) -> None:
        """A visitor who gives up leaves the queue, and their download stops."""

        async def answer_and_send() -> None:
            await self.send_answer(await self.answer(request, self.reading_threads), send)

        answering, leaving = asyncio.ensure_future(answer_and_send()), asyncio.ensure_future(receive())
        leaving.add_done_callback(lambda _: answering.cancel())
        try:
            await answering
        except asyncio.CancelledError:
            if not leaving.done():
                raise
        finally:
            leaving.cancel()

    async def answer(self, request: ASGIRequest, threads: ThreadPoolExecutor) -> HttpResponseBase:
        def run_django() -> HttpResponseBase:
            request_started.send(sender=type(self), scope=request.scope)
            response = self.get_response(request)
            if not response.streaming:
                response.close()  # which checks this thread's database connection
            return response

        return await asyncio.wrap_future(threads.submit(run_django))

    async def send_answer(self, response: HttpResponseBase, send: Any) -> None:
        if not isinstance(response, StreamingHttpResponse):
            return await self.send_response(response, send)
        response.block_size = STREAMED_BYTES  # type: ignore[attr-defined]
        response.streaming_content = self.read_in_threads(iter(response))
        try:
            await self.send_response(response, send)
        finally:
            self.reading_threads.submit(response.close)

    async def read_in_threads(self, parts: Iterator[bytes]) -> AsyncIterator[bytes]:
        while (part := await asyncio.wrap_future(self.reading_threads.submit(next, parts, None))) is not None:
            yield part
