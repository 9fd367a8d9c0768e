"""The queue is the Evaluation table. A worker holds a job by its attempt number, for as long as its lease."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from ssdd_eval.protocol import PROTOCOL_VERSION

from ..models import Board, Evaluation, Hold, Resamples, Score, Status, Submission, Usage
from ..models.evaluations import UNFINISHED
from ..services import boards
from ..services.results import Outcome

log = logging.getLogger(__name__)

LEASE = timedelta(seconds=10)
MAX_ATTEMPTS = 5
GAVE_UP = (
    f"Scoring was cut short {MAX_ATTEMPTS} times, so the server gave up on this file. "
    "No quota was used, and the staff can score it again."
)


# Costly files have a worker of their own, so that they never keep an ordinary upload waiting.
ANY, ORDINARY, COSTLY = Q(), Q(submission__costly=False), Q(submission__costly=True)


def available(min_age: timedelta = timedelta(), kind: Q = ANY) -> QuerySet[Evaluation]:
    """Jobs that nobody holds. Times are the database's, as the workers' clocks may differ."""
    waiting = Q(lease_until=None, created_at__lte=Now() - min_age) if min_age else Q(lease_until=None)
    return Evaluation.objects.filter(UNFINISHED, kind, waiting | Q(lease_until__lt=Now()))


def claim(min_age: timedelta = timedelta(), kind: Q = ANY) -> Evaluation | None:
    """The oldest upload, or else the oldest re-score. Expired leases are taken whatever `min_age` is."""
    jobs = available(min_age, kind).filter(version__protocol=PROTOCOL_VERSION)
    jobs = jobs.order_by(F("rescore").asc(nulls_first=True), "id")
    while found := jobs.values_list("pk", "attempts").first():
        pk, attempts = found
        job = Evaluation.objects.select_related("submission", "version__snapshot").filter(pk=pk).first()
        mine = available().filter(pk=pk, attempts=attempts)
        if not (job and mine.update(status=Status.RUNNING, attempts=attempts + 1, lease_until=Now() + LEASE)):
            continue
        job.attempts = attempts + 1
        if job.attempts <= MAX_ATTEMPTS:
            return job
        fail(job, GAVE_UP)
    return None


def held(job: Evaluation) -> QuerySet[Evaluation]:
    """The job's row, unless another worker has taken it since."""
    return Evaluation.objects.filter(pk=job.pk, attempts=job.attempts, status=Status.RUNNING)


def renew(job: Evaluation) -> None:
    held(job).update(lease_until=Now() + LEASE)


def put_back(job: Evaluation, delay: timedelta, reason: str, *, counted: bool = True) -> None:
    """The reason is the job's error while it waits, for the staff to see."""
    attempts = job.attempts if counted else job.attempts - 1
    held(job).update(status=Status.QUEUED, attempts=attempts, lease_until=Now() + delay, error=reason)


@transaction.atomic
def complete(job: Evaluation, outcome: Outcome) -> bool:
    board = boards.lock(job.submission.board_id)
    if not held(job).update(
        status=Status.SCORED, AP=outcome.ap, error="", finished_at=Now(), lease_until=None
    ):
        return False
    outcome.result.save(force_insert=True)
    Resamples.objects.bulk_create(outcome.resamples)
    if job.version_id in (board.version_id, board.next_version_id):
        Score.objects.filter(submission=job.submission_id, version=job.version_id).delete()
        Score.objects.bulk_create(outcome.scores)
    if outcome.hold_reason:
        unreviewed = Submission.objects.filter(pk=job.submission_id, hold=Hold.NONE)
        unreviewed.update(hold=Hold.HELD, hold_reason=outcome.hold_reason)
    show(board, job)
    return True


@transaction.atomic
def fail(job: Evaluation, message: str) -> None:
    board = boards.lock(job.submission.board_id)
    attempts = min(job.attempts, MAX_ATTEMPTS)
    if held(job).update(
        status=Status.FAILED, error=message, attempts=attempts, finished_at=Now(), lease_until=None
    ):
        show(board, job)
        if not job.submission.evaluations.exclude(status=Status.FAILED).exists():
            Usage.objects.filter(submission=job.submission_id).delete()
        log.error("failed", extra={"submission": job.submission_id, "evaluation": job.pk, "error": message})


def show(board: Board, job: Evaluation) -> None:
    submission = Submission.objects.filter(pk=job.submission_id)
    boards.show_best_evaluations(board, submission)
    for owner_id, method in submission.filter(public=True).values_list("owner", "method"):
        boards.refresh_method(board, owner_id, method)
