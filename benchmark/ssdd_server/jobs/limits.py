"""What one job may take."""

import faulthandler
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

GRACE_SECONDS = 10


class OutOfTime(BaseException):
    """Not an Exception, so that no reader takes it for a fault in the file."""


def limit_memory() -> None:
    """For a process that does nothing but score. Only Linux counts mapped memory against this limit."""
    if sys.platform == "linux":
        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        wanted = settings.SSDD_JOB_MEMORY_MB * 2**20
        limit = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, ceiling))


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
