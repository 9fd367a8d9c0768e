"""The workers that need no Redis. They look for jobs in the database at short intervals."""

import logging
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.db import Error as DatabaseError
from django.db import connection

from ..models.jobs import UNFINISHED
from . import leases
from .broker import waiting_wake_ups, wake_workers
from .executor import Queue, Stopping, limit_memory, run_next

log = logging.getLogger(__name__)

WAKE_UP_LOST_AFTER = timedelta(seconds=5)


def work(queue: Queue, pause: float) -> None:
    poll(lambda: run_if_any(queue), pause)


def run_if_any(queue: Queue) -> bool:
    """Most looks find nothing, and this query is a fraction of the work of the queue's own."""
    return queue.table._default_manager.filter(UNFINISHED).exists() and run_next(queue)


def run_forgotten_job(queue: Queue) -> bool:
    """Runs a job that Celery should have taken by now, and returns whether there was one."""
    if not leases.available(queue.jobs(), WAKE_UP_LOST_AFTER).exists():
        return False
    wake_workers()
    return run_next(queue, WAKE_UP_LOST_AFTER)


def stand_in_for_celery(queue: Queue) -> bool:
    """For jobs that may wait long for a free worker. It runs one only while Redis is down."""
    if not leases.available(queue.jobs(), WAKE_UP_LOST_AFTER).exists():
        return False
    waiting = waiting_wake_ups(queue.channel)
    if waiting == 0:
        wake_workers(channel=queue.channel)
    return waiting is None and run_next(queue, WAKE_UP_LOST_AFTER)


def poll_long_jobs(step: Callable[[], bool], pause: float) -> None:
    """As `poll`, but SIGTERM puts the job that is under way back in its queue."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise Stopping

    with suppress(Stopping):
        signal.signal(signal.SIGTERM, stop)
        repeat(step, pause, until=lambda: False)


def poll(step: Callable[[], bool], pause: float) -> None:
    """Repeats `step` until SIGTERM, and pauses whenever it finds nothing to do."""
    stop_signals: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: stop_signals.append(number))
    repeat(step, pause, until=lambda: bool(stop_signals))


def repeat(step: Callable[[], bool], pause: float, until: Callable[[], bool]) -> None:
    limit_memory()
    while not until():
        try:
            if not step():
                time.sleep(pause)
        except DatabaseError as error:
            log.error("the database failed; trying again", extra={"error": str(error)})
            connection.close()
            time.sleep(1)
