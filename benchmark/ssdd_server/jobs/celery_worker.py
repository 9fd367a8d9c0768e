"""Scoring under Celery."""

import threading
from typing import Any

from celery import signals
from django.conf import settings
from django.db import close_old_connections

from . import queue
from .broker import SCORE_NEXT, app, wake_workers
from .limits import limit_memory
from .scoring import score_next
from .watchdog import watch


@app.task(name=SCORE_NEXT)
def score_next_task() -> None:
    close_old_connections()
    # Passing the wake-up on drains a backlog whose own messages were lost.
    if score_next(kind=queue.ORDINARY) and queue.available(kind=queue.ORDINARY).exists():
        wake_workers()


@signals.worker_process_init.connect
def prepare_pool_process(**_: Any) -> None:
    limit_memory()


@signals.setup_logging.connect
def keep_our_logging(**_: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


@signals.worker_ready.connect
def start_watchdog(**_: Any) -> None:
    threading.Thread(target=watch, daemon=True).start()


def run() -> None:
    app.Worker(
        pool="prefork",
        concurrency=settings.SSDD_PROCESSES,
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()
