"""Runs one job within the site's limits, and decides whether a failed attempt is tried again."""

import faulthandler
import logging
import signal
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet

from ssdd_eval import SSDDError

from ..errors import OUTAGES, LostFile
from ..isolation.limits import cap_memory
from ..models.jobs import Job
from . import broker, leases
from .leases import MAX_ATTEMPTS

log = logging.getLogger(__name__)

RETRY_SECONDS = (1, 10, 60, 600)  # after each attempt but the last
OUTAGE_PAUSE = timedelta(seconds=10)
GRACE_SECONDS = 10  # between a job's time limit and the end of its process


class Queue[JobT: Job, OutcomeT](ABC):
    """One kind of job: where its jobs wait, what they do, and what becomes of their outcome."""

    table: type[JobT]
    activity: str  # begins the sentence that tells of a failure, such as "Scoring"
    done_message: str  # for the log
    channel = broker.FILES

    @property
    def seconds(self) -> int:
        """The limit on one attempt."""
        return settings.SSDD_JOB_SECONDS

    @abstractmethod
    def jobs(self) -> QuerySet[JobT]:
        """In the order in which they should run."""

    @abstractmethod
    def work(self, job: JobT) -> OutcomeT:
        """It may run more than once, so it writes nothing. An SSDDError fails the job at once."""

    @abstractmethod
    def complete(self, job: JobT, outcome: OutcomeT) -> bool:
        """Calls `leases.finish`, and saves the outcome in the same transaction. Returns whether it did."""

    @abstractmethod
    def fail(self, job: JobT, reason: str, *, server_at_fault: bool) -> None:
        """Calls `leases.finish`."""

    @abstractmethod
    def log_fields(self, job: JobT) -> dict[str, object]:
        """What names the job in the log."""


class OutOfTime(BaseException):
    """Not an Exception, so that no reader takes it for a fault in the file."""


class Stopping(BaseException):
    """The worker was told to stop, and its job is too long to wait for."""


def run_next(queue: Queue, min_age: timedelta = timedelta()) -> bool:
    """Returns whether there was a job."""
    job = leases.claim(queue.jobs(), min_age)
    if job is not None:
        attempt(queue, job)
    return job is not None


def attempt[JobT: Job, OutcomeT](queue: Queue[JobT, OutcomeT], job: JobT) -> None:
    def give_up(reason: str) -> None:
        queue.fail(job, reason, server_at_fault=True)

    too_often = f"{queue.activity} was cut short {MAX_ATTEMPTS} times, so the server gave up on this file."
    if job.attempts > MAX_ATTEMPTS:  # every earlier worker died
        return give_up(too_often)
    fields = queue.log_fields(job) | {"attempt": job.attempts}
    started = time.monotonic()
    try:
        with leases.renewing(job), time_limit(queue.seconds):
            outcome = queue.work(job)
        if queue.complete(job, outcome):
            log.info(queue.done_message, extra=fields | {"seconds": round(time.monotonic() - started, 3)})
    except leases.Lost:
        log.info("job given up", extra=fields)
    except Stopping:
        leases.retry_later(job, timedelta(), "The server was restarted.", count_attempt=False)
        raise
    except SSDDError as error:
        queue.fail(job, str(error), server_at_fault=isinstance(error, LostFile))
    except OutOfTime:
        give_up(f"{queue.activity} took more than the limit of {queue.seconds} s.")
    except MemoryError:
        give_up(f"{queue.activity} needed more than the limit of {settings.SSDD_JOB_MEMORY_MB} MB.")
    except OUTAGES:  # however long it lasts, it must fail no job
        log.exception("attempt failed", extra=fields)
        reason = "The server cannot reach its database or its files."
        leases.retry_later(job, OUTAGE_PAUSE, reason, count_attempt=False)
    except Exception:
        log.exception("attempt failed", extra=fields)
        if job.attempts == MAX_ATTEMPTS:
            return give_up(too_often)
        reason = f"{queue.activity} met an unexpected error, which is in the server's log."
        leases.retry_later(job, timedelta(seconds=RETRY_SECONDS[job.attempts - 1]), reason)


def limit_memory() -> None:
    """For a process that does nothing but run jobs."""
    cap_memory(settings.SSDD_JOB_MEMORY_MB)


@contextmanager
def time_limit(seconds: int) -> Iterator[None]:
    """Raises OutOfTime in Python code. A process that is stuck in C code exits a little later."""

    def interrupt(*_: object) -> None:
        raise OutOfTime

    former_handler = signal.signal(signal.SIGALRM, interrupt)
    signal.alarm(seconds)
    faulthandler.dump_traceback_later(seconds + GRACE_SECONDS, exit=True, file=2)
    try:
        yield
    finally:
        signal.alarm(0)
        faulthandler.cancel_dump_traceback_later()
        signal.signal(signal.SIGALRM, former_handler)
