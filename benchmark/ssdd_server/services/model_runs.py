"""The job of running an entry's model. Its predictions are then stored and scored as any file is."""

import hashlib
import logging
import math
import secrets
import socket
import time
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import Exists, F, Q, QuerySet
from django.db.models.functions import Now

from ssdd_eval import Reading, Refusal
from ssdd_eval.running import Cost, lookup, prediction_file

from ..errors import LostFile, NotFound
from ..isolation.reading import PredictionFile
from ..jobs import broker, leases
from ..jobs.executor import Queue
from ..models import UNFINISHED, Board, Evaluation, Hold, ModelRun, Status, Submission
from ..sandbox.pool import Pool
from ..sandbox.process import Limits, ModelFault, NoSandbox
from . import boards, files, labels, model_images, model_uploads, quota, scoring, workload
from .validation import storable

log = logging.getLogger(__name__)

REFERENCE_NICENESS = 19  # so that a user's model hardly waits for it
FORGIVEN_SECONDS = 5  # of CPU time: enough to find that a file is no model, or has the wrong outputs
SECRET_PROGRESS_STEPS = 4  # the time that each image takes could tell of its pixels
ON_SECRET_IMAGES = (
    "The model ran on the trial images, but not on all test images. They are secret, so the cause is not "
    "shown: it is too much time or memory, an error, or an output that cannot be scored. "
    "Try the model on the download's images with `ssdd run --split val`."
)
NOTHING_IN_TRIAL = "It found nothing in the trial images: check its normalisation and its score threshold."
FORGIVEN, NOT_FORGIVEN = "No quota was used.", "It counts against the quota."


@dataclass(frozen=True)
class Predicted:
    data: bytes
    reading: Reading
    costly: bool
    cost: Cost
    run_as: str
    hold_reason: str | None


@dataclass(frozen=True)
class Faulty:
    reason: str  # for the owner
    staff_error: str = ""
    forgivable: bool = False


class ModelRuns(Queue[ModelRun, Predicted | Faulty]):
    table = ModelRun
    activity = "Running the model"
    done_message = "model run"
    channel = broker.MODELS

    @property
    def seconds(self) -> int:
        """By the clock. Its children have a low priority, and a limit of their own on CPU time."""
        return 4 * settings.SSDD_MODEL_SECONDS + 120

    def jobs(self) -> QuerySet[ModelRun]:
        """The site's own detectors come last, and run one at a time, so that a worker is left for users."""
        runs = ModelRun.objects.order_by("submission__reference", "id")
        runs = runs.exclude(
            Q(submission__reference=True) & Exists(under_way().filter(submission__reference=True))
        )
        return runs.select_related("submission__board__dataset", "submission__owner")

    def work(self, job: ModelRun) -> Predicted | Faulty:
        """It saves nothing but its progress."""
        entry = job.submission
        board, is_secret = entry.board, entry.board.dataset.secret_images
        dataset, threshold = labels.for_reading(board.newest_version), entry.reading.get("threshold")
        images = dataset.without_labels.test
        pictures = model_images.test_pictures(board.dataset, images)
        trial = model_images.trial_pictures(board.dataset, images) if is_secret else []
        niceness = REFERENCE_NICENESS if entry.reference else settings.SSDD_MODEL_NICENESS
        limits = Limits(settings.SSDD_MODEL_SECONDS, settings.SSDD_MODEL_MEMORY_MB, niceness)
        tick = partial(save_progress, job, len(trial), len(pictures))
        pool = Pool(read_model(entry), board.task, threshold, len(pictures), limits, tick)
        has_seen_secrets = False
        try:
            with pool:
                # All that the owner learns of a model on secret images, but its scores, is from the trial.
                found_in_trial = pool.run(trial) if is_secret else []
                has_seen_secrets = is_secret
                found = pool.run(pictures)
                seed = secrets.randbits(63)
                chosen = lookup.choose(found, seed)
                again = pool.run([model_images.disturbed(pictures[one.image], seed, one) for one in chosen])
            data = prediction_file(images.names, found)
            started = time.thread_time()
            reading = PredictionFile(data, None, dataset, board.task, threshold=threshold).check()
            costly = time.thread_time() - started > workload.short_try_seconds(dataset)
        except (ModelFault, Refusal) as error:
            if has_seen_secrets:
                hint = "" if any(each.scores for each in found_in_trial) else f" {NOTHING_IN_TRIAL}"
                return Faulty(ON_SECRET_IMAGES + hint, staff_error=str(error))
            return Faulty(str(error), forgivable=pool.cpu_seconds < FORGIVEN_SECONDS)
        except NoSandbox as error:
            raise LostFile(f"The server cannot run models safely. {error}") from None
        hold_reason = lookup.reason_to_hold(found, dict(zip(chosen, again, strict=True)), seed)
        return Predicted(data, reading, costly, Cost.of(found_in_trial or found), pool.run_as, hold_reason)

    def complete(self, job: ModelRun, outcome: Predicted | Faulty) -> bool:
        if isinstance(outcome, Faulty):
            self.end_without_predictions(job, outcome)
            return False
        name = f"uploads/{job.submission_id}.{secrets.token_hex(4)}"  # two workers must not write one file
        with files.storing({name: outcome.data}):
            board, team_boards = lock_boards(job)
            if not leases.finish(job, Status.SCORED, images_done=F("images")):
                raise leases.Lost
            save_predictions(job.submission_id, name, outcome, board, team_boards)
        broker.wake_workers()
        return True

    def fail(self, job: ModelRun, reason: str, *, server_at_fault: bool) -> None:
        self.end_without_predictions(job, Faulty(reason), server_at_fault=True)

    @transaction.atomic
    def end_without_predictions(self, job: ModelRun, fault: Faulty, *, server_at_fault: bool = False) -> None:
        """Fails the evaluations that wait for it. A reference entry keeps the predictions that it had."""
        entry = job.submission
        try:
            board, team_boards = boards.lock_for(entry)
        except NotFound:  # the job was removed with its board
            return
        fields = {"server_at_fault": server_at_fault, "staff_error": storable(fault.staff_error)}
        if not leases.finish(job, Status.FAILED, storable(fault.reason), **fields):
            return
        log.warning("model failed", extra=self.log_fields(job) | {"error": fault.staff_error or fault.reason})
        if entry.file:
            return
        if server_at_fault:
            quota.refund(entry)
            price = scoring.SERVER_AT_FAULT
        else:
            price = FORGIVEN if fault.forgivable and quota.forgive_model(entry) else NOT_FORGIVEN
            files.discard([str(entry.model)])  # it will never be run again
            Submission.objects.filter(pk=entry.pk).update(model="", model_size=0, model_offered=False)
        error = storable(f"{fault.reason} {price}")
        entry.evaluations.filter(UNFINISHED).update(status=Status.FAILED, error=error, finished_at=Now())
        scoring.update_entry(board, team_boards, entry.evaluations.latest("pk"), newly_held=False)

    def log_fields(self, job: ModelRun) -> dict[str, object]:
        return {"submission": job.submission_id, "model_run": job.pk}


MODELS = ModelRuns()


def read_model(entry: Submission) -> bytes:
    data = files.read(str(entry.model))
    if hashlib.sha256(data).hexdigest() != entry.model_sha256:
        raise LostFile(f"The stored file {entry.model} is damaged.")
    return data


def save_progress(job: ModelRun, trial_images: int, images: int, done: int) -> int:
    """Returns this run's share of the machine's cores. A run whose entry was deleted ends here."""
    done = min(max(0, done - trial_images), images)
    if trial_images:
        done = images * (done * SECRET_PROGRESS_STEPS // images) // SECRET_PROGRESS_STEPS
    machine = socket.gethostname()
    try:
        if not leases.still_leased(job).update(machine=machine, images=images, images_done=done):
            raise leases.Lost
        others = under_way().filter(machine=machine, submission__reference=False).exclude(pk=job.pk).count()
    except DatabaseError:  # it may be back by the time that the run ends
        connection.close()
        return 1
    return math.ceil(settings.SSDD_MODEL_CORES / (others + 1))


def under_way() -> QuerySet[ModelRun]:
    return ModelRun.objects.filter(status=Status.RUNNING, lease_until__gt=Now())


def lock_boards(job: ModelRun) -> tuple[Board, list[Board]]:
    try:
        return boards.lock_for(job.submission)
    except NotFound:
        raise leases.Lost from None


def save_predictions(id: str, name: str, outcome: Predicted, board: Board, team_boards: list[Board]) -> None:
    entry = Submission.objects.get(pk=id)
    if entry.file:  # a reference entry, which stood on the predictions that are shipped
        files.discard([str(entry.file)])
        for version in boards.live_versions(board):
            Evaluation.objects.create(submission=entry, version=version)
    entry.file, entry.file_size, entry.file_name = (
        name,
        len(outcome.data),
        model_uploads.predictions_name(entry),
    )
    entry.reading, entry.costly = outcome.reading.to_dict(), outcome.costly
    entry.cost, entry.run_as = outcome.cost.to_dict(), storable(outcome.run_as)[:300]
    newly_held = bool(outcome.hold_reason) and entry.hold == Hold.NONE
    if newly_held:
        entry.hold, entry.hold_reason = Hold.HELD, str(outcome.hold_reason)
        log.warning("held for review", extra={"submission": id})
    entry.save()
    scoring.update_entry(board, team_boards, entry.evaluations.latest("pk"), newly_held=newly_held)
