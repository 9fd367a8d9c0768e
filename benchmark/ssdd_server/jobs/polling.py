"""The workers that need no Redis. They look for jobs in the database at short intervals."""

import logging
import signal
import time
from collections.abc import Callable
from datetime import timedelta

from django.db import Error as DatabaseError
from django.db import connection

from . import leases
from .broker import wake_workers
from .executor import Queue, limit_memory, run_next

log = logging.getLogger(__name__)

WAKE_UP_LOST_AFTER = timedelta(seconds=5)


def work(queue: Queue, pause: float) -> None:
    poll(lambda: run_next(queue), pause)


def run_forgotten_job(queue: Queue) -> bool:
    """Runs a job that Celery should have taken by now, and returns whether there was one."""
    if not leases.available(queue.jobs(), WAKE_UP_LOST_AFTER).exists():
        return False
    wake_workers()
    return run_next(queue, WAKE_UP_LOST_AFTER)


def poll(step: Callable[[], bool], pause: float) -> None:
    """Repeats `step` until SIGTERM, and pauses whenever it finds nothing to do."""
    stop_signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: stop_signals.append(number))
    limit_memory()
    while not stop_signals:
        try:
            if not step():
                time.sleep(pause)
        except DatabaseError as error:
            log.error("the database failed; trying again", extra={"error": str(error)})
            connection.close()
            time.sleep(1)
