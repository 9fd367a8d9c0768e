"""The worker of a site with Redis. At each wake-up, it takes a job from the database."""

import logging
import os
import threading
import time
from typing import Any

from celery import signals
from celery.worker import state
from django.db import close_old_connections

from . import leases
from .broker import WAKE_UP, app, waiting_wake_ups, wake_workers
from .executor import GRACE_SECONDS, Queue, limit_memory, run_next

log = logging.getLogger(__name__)
IDLE_SECONDS = 10  # for which wake-ups may lie in Redis while this worker does nothing


def run(queue: Queue, processes: int) -> None:
    @app.task(name=WAKE_UP)
    def wake_up() -> None:
        close_old_connections()
        # Passing the wake-up on drains a backlog whose own messages were lost.
        if run_next(queue) and leases.available(queue.jobs()).exists():
            wake_workers(channel=queue.channel)

    @signals.worker_ready.connect(weak=False)
    def start_watchdog(**_: Any) -> None:
        threading.Thread(target=exit_when_stalled, args=[queue], daemon=True).start()

    app.Worker(
        pool="prefork",
        concurrency=processes,
        queues=[queue.channel],
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()


@signals.worker_process_init.connect
def prepare_pool_process(**_: Any) -> None:
    limit_memory()


@signals.setup_logging.connect
def keep_our_logging(**_: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


def exit_when_stalled(queue: Queue) -> None:
    """Ends this process, for the supervisor to restart, once it stops taking wake-ups.

    Celery can stop and never notice. Version 5.7 does so if Redis dies while every pool process is busy.
    """
    taken, last_progress = 0, time.monotonic()
    while True:
        time.sleep(IDLE_SECONDS / 5)
        if state.all_total_count[0] != taken or not waiting_wake_ups(queue.channel):
            taken, last_progress = state.all_total_count[0], time.monotonic()
        longest_job = queue.seconds + GRACE_SECONDS if state.active_requests else 0
        if time.monotonic() - last_progress > IDLE_SECONDS + longest_job:
            log.error("Celery has stopped taking wake-ups")
            os._exit(1)
