"""The process that ends re-scores and challenges, tidies up, and scores what Celery missed."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from django.conf import settings

from ..jobs import polling
from ..services import arrivals, closing, files, quota, reference_models, rescoring, scoring


@dataclass
class Chore:
    action: Callable[[], None]
    interval_seconds: float
    last_done: float = -math.inf

    def do_if_due(self) -> None:
        if time.monotonic() - self.last_done >= self.interval_seconds:
            self.last_done = time.monotonic()
            self.action()


def run() -> None:
    chores = [Chore(rescoring.advance, 0.5), Chore(closing.advance, 1), Chore(remove_leftovers, 600)]
    chores.append(Chore(reference_models.queue_missing, 30))

    def step() -> bool:
        for chore in chores:
            chore.do_if_due()
        return bool(settings.REDIS_URL) and polling.run_forgotten_job(scoring.ORDINARY_FILES)

    polling.poll(step, pause=0.5)


def remove_leftovers() -> None:
    files.remove_abandoned()
    quota.forget_old()
    arrivals.forget_expired()
    import_module(settings.SESSION_ENGINE).SessionStore.clear_expired()
