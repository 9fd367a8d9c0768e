"""The processes that make up a site."""

import socket
from functools import partial
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from gunicorn.app.base import BaseApplication

from ..jobs import celery_worker, polling
from .bodies import reading_whole
from .supervisor import Role

THREADS = 12


class Gunicorn(BaseApplication):
    def __init__(self, application: Any, listener: socket.socket) -> None:
        self.application, self.listener = application, listener
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.listener.fileno()}",
            "workers": settings.SSDD_PROCESSES,
            "worker_class": "gthread",
            "threads": THREADS,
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
    return {"web": partial(run_gunicorn, reading_whole(get_wsgi_application()), listener)}


def run_gunicorn(application: Any, listener: socket.socket) -> None:
    Gunicorn(application, listener).run()


def workers() -> dict[str, Role]:
    if settings.REDIS_URL:
        return {"celery": celery_worker.run}
    return {f"worker-{number + 1}": polling.work for number in range(settings.SSDD_PROCESSES)}


def sweep() -> dict[str, Role]:
    return {"sweep": polling.sweep}
