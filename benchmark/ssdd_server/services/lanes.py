"""Bounds how many uploads a web process reads at once, so that its memory and its pages hold up."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import Unavailable

LARGE_BYTES = 8 * 2**20
PATIENCE_SECONDS = 30
BUSY = "The server is busy reading other files. Try again in a few seconds."


class Lane:
    """One reads while a few wait. Any more are turned away, as each would hold a request thread."""

    def __init__(self, places: int) -> None:
        self.places = threading.Semaphore(places)
        self.turn = threading.Semaphore()


SMALL, LARGE = Lane(places=32), Lane(places=3)


@contextmanager
def reading_turn(size: int) -> Iterator[None]:
    lane = LARGE if size > LARGE_BYTES else SMALL
    with holding(lane.places, 0), holding(lane.turn, PATIENCE_SECONDS):
        yield


@contextmanager
def holding(semaphore: threading.Semaphore, timeout: float) -> Iterator[None]:
    if not semaphore.acquire(timeout=timeout):
        raise Unavailable(BUSY, 5)
    try:
        yield
    finally:
        semaphore.release()
