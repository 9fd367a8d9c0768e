"""Celery on Redis. A message carries nothing: it only tells a worker to look at the database."""

import logging
import time

from celery import Celery
from django.conf import settings
from kombu import Connection

log = logging.getLogger(__name__)

WAKE_UP = "ssdd.score_next"  # messages of an earlier release may still lie in Redis, so this name stays
FILES, MODELS = "celery", "models"  # Celery's queues, each with workers of its own
SOCKET_SECONDS = 0.4
PAUSE_SECONDS = 3  # after a failure, so that a frozen Redis delays one upload and not each

app = Celery("ssdd", broker=settings.REDIS_URL or None, fixups=[])
app.conf.update(
    broker_channel_error_retry=True,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 10, "socket_keepalive": True},
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_prefetch_multiplier=1,
    worker_redirect_stdouts=False,
)
paused_until = 0.0


def connection_with_short_timeouts() -> Connection:
    options = {"max_retries": 0, "socket_timeout": SOCKET_SECONDS, "socket_connect_timeout": SOCKET_SECONDS}
    return app.connection_for_write(transport_options=options, connect_timeout=SOCKET_SECONDS)


def wake_workers(count: int = 1, channel: str = FILES) -> None:
    """Never fails: the sweep takes up any job whose message is lost."""
    global paused_until
    if not settings.REDIS_URL or time.monotonic() < paused_until:
        return
    try:
        with connection_with_short_timeouts() as connection:
            for _ in range(count):
                app.send_task(WAKE_UP, queue=channel, connection=connection, retry=False, ignore_result=True)
    except Exception as error:
        paused_until = time.monotonic() + PAUSE_SECONDS
        log.warning("could not reach the broker; the sweep will score", extra={"error": str(error)})


def waiting_wake_ups(channel: str = FILES) -> int | None:
    """None if Redis does not answer."""
    try:
        with connection_with_short_timeouts() as connection:
            return connection.default_channel.client.llen(channel)
    except Exception:
        return None
