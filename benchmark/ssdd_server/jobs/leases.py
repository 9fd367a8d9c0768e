"""A worker owns a job for as long as its lease lasts. The attempt number tells one lease from the next.

All times are the database's, because the workers' clocks may differ.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from ..models.jobs import UNFINISHED, Job, Status

log = logging.getLogger(__name__)

LEASE = timedelta(seconds=10)
MAX_ATTEMPTS = 5


class Lost(Exception):
    """The job was deleted, or another worker has taken it. This worker just stops."""


def available[JobT: Job](jobs: QuerySet[JobT], min_age: timedelta = timedelta()) -> QuerySet[JobT]:
    """The jobs that no worker has. One whose lease has expired is available whatever its age."""
    never_leased = Q(lease_until=None)
    if min_age:
        never_leased &= Q(created_at__lte=Now() - min_age)
    return jobs.filter(UNFINISHED, never_leased | Q(lease_until__lt=Now()))


def claim[JobT: Job](jobs: QuerySet[JobT], min_age: timedelta = timedelta()) -> JobT | None:
    """Takes a lease on the first of these jobs that is available."""
    table = jobs.model._default_manager.all()
    while first := available(jobs, min_age).values_list("pk", "attempts").first():
        pk, attempts = first
        job = jobs.filter(pk=pk).first()
        # Of the workers that try together, only one finds the number of attempts unchanged.
        unclaimed = available(table).filter(pk=pk, attempts=attempts)
        if job and unclaimed.update(status=Status.RUNNING, attempts=attempts + 1, lease_until=Now() + LEASE):
            job.attempts = attempts + 1
            return job
    return None


def still_leased[JobT: Job](job: JobT) -> QuerySet[JobT]:
    """Empty if another worker has taken the job since, or if it was deleted."""
    return type(job)._default_manager.filter(pk=job.pk, attempts=job.attempts, status=Status.RUNNING)


@contextmanager
def renewing(job: Job) -> Iterator[None]:
    """Keeps the lease from expiring while the block runs."""
    done = threading.Event()

    def renew_until_done() -> None:
        while not done.wait(LEASE.total_seconds() / 4):
            try:
                still_leased(job).update(lease_until=Now() + LEASE)
            except DatabaseError:
                log.exception("could not renew a lease")
            finally:
                connection.close()

    renewer = threading.Thread(target=renew_until_done, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()


def retry_later(job: Job, delay: timedelta, reason: str, *, count_attempt: bool = True) -> None:
    """The staff see the reason while the job waits."""
    attempts = job.attempts if count_attempt else job.attempts - 1
    still_leased(job).update(status=Status.QUEUED, attempts=attempts, lease_until=Now() + delay, error=reason)


def finish(job: Job, status: Status, error: str = "", **fields: object) -> bool:
    """Returns False, and changes nothing, if this worker has lost its lease."""
    attempts = min(job.attempts, MAX_ATTEMPTS)  # the claim that only gives the job up is no attempt
    changed = still_leased(job).update(
        status=status, error=error, attempts=attempts, finished_at=Now(), lease_until=None, **fields
    )
    return changed > 0
