"""The processes that make up a site."""

import os
import resource
import socket
from functools import partial
from typing import Any

from django.conf import settings
from gunicorn.app.base import BaseApplication

from ..isolation.calls import forker
from ..jobs import celery_worker, polling
from ..services import scoring, workload
from ..services.model_runs import MODELS
from . import sweep
from .bodies import SILENCE_SECONDS
from .handler import Handler
from .supervisor import Role

OPEN_FILES = 10_000  # a slow client takes a socket and a file, and many systems allow only 1,024


class Gunicorn(BaseApplication):
    def __init__(self, application: Any, listener: socket.socket) -> None:
        self.application, self.listener = application, listener
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.listener.fileno()}",
            "workers": settings.SSDD_PROCESSES,
            "worker_class": "asgi",
            "asgi_lifespan": "off",
            "timeout": SILENCE_SECONDS,
            "graceful_timeout": 5,
            "control_socket_disable": True,
            "logconfig_dict": {
                **settings.LOGGING,
                "loggers": {"gunicorn.error": {"level": "WARNING"}, "gunicorn.access": {"level": "WARNING"}},
            },
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self.application


def web(listener: socket.socket) -> dict[str, Role]:
    """The supervisor keeps the socket, so requests wait out a restart and are not refused."""
    forker.start()  # one for all web processes, ready before the first upload
    return {"web": partial(run_gunicorn, Handler(), listener)}


def run_gunicorn(application: Any, listener: socket.socket) -> None:
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if ceiling == resource.RLIM_INFINITY else min(OPEN_FILES, ceiling)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), ceiling))
    # Connections inherit this. Without it, that of a client which vanishes is never closed.
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    Gunicorn(application, listener).run()


def workers() -> dict[str, Role]:
    ordinary: dict[str, Role]
    if settings.REDIS_URL:
        ordinary = {"celery": partial(celery_worker.run, scoring.ORDINARY_FILES, settings.SSDD_PROCESSES)}
    else:
        # The more workers there are, the less often each looks, so an idle site costs the same.
        work = partial(polling.work, scoring.ORDINARY_FILES, pause=0.07 * settings.SSDD_PROCESSES)
        ordinary = {f"worker-{number + 1}": work for number in range(settings.SSDD_PROCESSES)}
    return ordinary | {"costly-worker": work_at_low_priority} | model_workers()


def model_workers() -> dict[str, Role]:
    """One for each core, so that a slow model keeps no other waiting. A lone model gets all cores."""
    cores = settings.SSDD_MODEL_CORES
    if settings.REDIS_URL:
        stand_in = partial(polling.stand_in_for_celery, MODELS)
        return {
            "model-celery": partial(celery_worker.run, MODELS, cores),
            "model-stand-in": partial(polling.poll_long_jobs, stand_in, pause=2),
        }
    work = partial(polling.poll_long_jobs, partial(polling.run_if_any, MODELS), pause=0.2 * cores)
    return {f"model-worker-{number + 1}": work for number in range(cores)}


def work_at_low_priority() -> None:
    os.nice(workload.COSTLY_NICENESS)
    polling.work(scoring.COSTLY_FILES, pause=0.5)


def sweeper() -> dict[str, Role]:
    return {"sweep": sweep.run}
