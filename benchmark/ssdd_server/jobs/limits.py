"""What one job may take."""

import faulthandler
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from ..isolation.limits import cap_memory

GRACE_SECONDS = 10


class OutOfTime(BaseException):
    """Not an Exception, so that no reader takes it for a fault in the file."""


def limit_memory() -> None:
    """For a process that does nothing but score."""
    cap_memory(settings.SSDD_JOB_MEMORY_MB)


@contextmanager
def time_limit() -> Iterator[None]:
    """Raises OutOfTime in Python code. A process that is stuck in C code exits a little later."""

    def interrupt(*_: object) -> None:
        raise OutOfTime

    former = signal.signal(signal.SIGALRM, interrupt)
    signal.alarm(settings.SSDD_JOB_SECONDS)
    faulthandler.dump_traceback_later(settings.SSDD_JOB_SECONDS + GRACE_SECONDS, exit=True, file=2)
    try:
        yield
    finally:
        signal.alarm(0)
        faulthandler.cancel_dump_traceback_later()
        signal.signal(signal.SIGALRM, former)
