"""Celery can stop consuming and never notice: 5.7 does if Redis dies while every pool process is busy."""

import logging
import os
import time

from celery.worker import state
from django.conf import settings

from .broker import waiting_wake_ups
from .limits import GRACE_SECONDS

log = logging.getLogger(__name__)
IDLE_SECONDS = 10


def watch() -> None:
    """Ends this process, for the supervisor to restart, once it leaves wake-ups lying in Redis."""
    taken, since = 0, time.monotonic()
    while True:
        time.sleep(IDLE_SECONDS / 5)
        if state.all_total_count[0] != taken or not waiting_wake_ups():
            taken, since = state.all_total_count[0], time.monotonic()
        longest_job = settings.SSDD_JOB_SECONDS + GRACE_SECONDS if state.active_requests else 0
        if time.monotonic() - since > IDLE_SECONDS + longest_job:
            log.error("Celery has stopped taking wake-ups")
            os._exit(1)
