"""Scoring straight off the database: the workers that do not use Redis, and the sweep."""

import logging
import math
import os
import signal
import time
from collections.abc import Callable
from datetime import timedelta
from importlib import import_module

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from ..services import files, quota, rescoring, workload
from . import queue
from .broker import wake_workers
from .limits import limit_memory
from .scoring import score_next

log = logging.getLogger(__name__)

FORGOTTEN_AFTER = timedelta(seconds=5)


def work() -> None:
    # Each process looks less often when there are more, so an idle site costs the same.
    poll(lambda: score_next(kind=queue.ORDINARY), pause=0.07 * settings.SSDD_PROCESSES)


def work_on_costly_files() -> None:
    os.nice(workload.COSTLY_NICENESS)
    poll(lambda: score_next(kind=queue.COSTLY), pause=0.5)


def sweep() -> None:
    """Tends boards, runs and leftovers. With Redis, it also scores what Celery has not taken."""
    chores = [Chore(rescoring.settle, 0.5), Chore(tidy, 600)]

    def step() -> bool:
        for chore in chores:
            chore.run_if_due()
        if not settings.REDIS_URL or not queue.available(FORGOTTEN_AFTER, queue.ORDINARY).exists():
            return False
        wake_workers()
        return score_next(FORGOTTEN_AFTER, queue.ORDINARY)

    poll(step, pause=0.5)


def tidy() -> None:
    files.remove_abandoned()
    quota.forget_old()
    import_module(settings.SESSION_ENGINE).SessionStore.clear_expired()


class Chore:
    def __init__(self, action: Callable[[], None], interval: float) -> None:
        self.action, self.interval, self.last = action, interval, -math.inf

    def run_if_due(self) -> None:
        if time.monotonic() - self.last >= self.interval:
            self.last = time.monotonic()
            self.action()


def poll(step: Callable[[], bool], pause: float) -> None:
    """Repeat `step` until SIGTERM, pausing whenever it finds nothing to do."""
    stop: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: stop.append(number))
    limit_memory()
    while not stop:
        try:
            if not step():
                time.sleep(pause)
        except DatabaseError as error:
            log.error("the database failed; trying again", extra={"error": str(error)})
            connection.close()
            time.sleep(1)
