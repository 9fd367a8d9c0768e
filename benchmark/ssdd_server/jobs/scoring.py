"""One job from claim to result: the same under Celery, the database-driven worker and the sweep."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import Q

from ssdd_eval import SSDDError
from ssdd_eval.protocol import RESAMPLES

from ..models import Evaluation
from ..services.files import OUTAGES, LostFile
from ..services.results import Outcome, score_file
from ..services.validation import storable
from . import queue
from .limits import OutOfTime, time_limit

log = logging.getLogger(__name__)

RETRY_SECONDS = (1, 10, 60, 600)  # after each attempt but the last
OUTAGE_PAUSE = timedelta(seconds=10)
OUR_FAULT = "No quota was used, and the staff can score it again."
OUTAGE = "The server cannot reach its database or its files."
UNEXPECTED = "Scoring met an unexpected error, which is in the server's log."


def score_next(min_age: timedelta = timedelta(), kind: Q = queue.ANY) -> bool:
    """Whether there was a job."""
    job = queue.claim(min_age, kind)
    if job is not None:
        attempt(job)
    return job is not None


def attempt(job: Evaluation) -> None:
    context = {"submission": job.submission_id, "evaluation": job.pk, "attempt": job.attempts}
    started = time.monotonic()
    try:
        with keeping_lease(job), time_limit():
            outcome = Outcome(job, score_file(job, RESAMPLES))
        if queue.complete(job, outcome):
            log.info("scored", extra=context | {"seconds": round(time.monotonic() - started, 3)})
    except LostFile as error:
        queue.fail(job, f"{error} {OUR_FAULT}")
    except SSDDError as error:
        queue.fail(job, storable(str(error)))
    except OutOfTime:
        queue.fail(job, f"Scoring took more than the limit of {settings.SSDD_JOB_SECONDS} s. {OUR_FAULT}")
    except MemoryError:
        queue.fail(
            job, f"Scoring needed more than the limit of {settings.SSDD_JOB_MEMORY_MB} MB. {OUR_FAULT}"
        )
    except Exception as error:
        log.exception("attempt failed", extra=context)
        if isinstance(error, OUTAGES):  # however long it lasts, it must fail no entry
            queue.put_back(job, OUTAGE_PAUSE, OUTAGE, counted=False)
        elif job.attempts < queue.MAX_ATTEMPTS:
            queue.put_back(job, timedelta(seconds=RETRY_SECONDS[job.attempts - 1]), UNEXPECTED)
        else:
            queue.fail(job, queue.GAVE_UP)


@contextmanager
def keeping_lease(job: Evaluation) -> Iterator[None]:
    done = threading.Event()

    def keep_renewing() -> None:
        while not done.wait(queue.LEASE.total_seconds() / 4):
            try:
                queue.renew(job)
            except DatabaseError:
                log.exception("could not renew a lease")
            finally:
                connection.close()

    renewer = threading.Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()
