"""When a release gives a task a new metric, the stored scores gain it in the background.

This is not a re-score. Every stored number stays as it is, no entry is held, and no history grows.
"""

import json
import logging

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from ssdd_eval import TASKS
from ssdd_eval.protocol import PROTOCOL_VERSION

from ..jobs import leases
from ..jobs.executor import Queue
from ..models import UNFINISHED, Board, Evaluation, MetricUpdate, Result, Score, Status
from . import boards, reports, rows, scoring
from .validation import storable

log = logging.getLogger(__name__)

MetricsBySubset = dict[str, dict]


def start() -> None:
    """Queues an update for each score in use that lacks a metric. One that failed is tried again."""
    MetricUpdate.objects.exclude(UNFINISHED).delete()
    for board_id in Board.objects.order_by("pk").values_list("pk", flat=True):
        with transaction.atomic():
            board = boards.lock(board_id)
            repack_rows(board)
            updates = [MetricUpdate(evaluation_id=pk) for pk in outdated(board).values_list("pk", flat=True)]
            MetricUpdate.objects.bulk_create(updates, rows.BATCH_SIZE, ignore_conflicts=True)


def repack_rows(board: Board) -> None:
    """Gives the rows a place for each of the task's metrics."""
    keys = list(TASKS[board.task].metrics)
    if board.metric_keys != keys:
        board.metric_keys = keys
        board.save(update_fields=["metric_keys"])
        rows.refresh(board, board.submissions.all())


def outdated(board: Board) -> QuerySet[Evaluation]:
    """The evaluations that lack a metric, and that an entry shows or soon will."""
    scores = Score.objects.filter(evaluation=OuterRef("pk"), subset="all")
    in_use = Q(submission__evaluation=F("pk")) | Q(version=board.next_version_id)
    return Evaluation.objects.filter(
        in_use,
        Exists(scores.exclude(metrics__has_keys=board.metric_keys)),
        submission__board=board,
        version__protocol=PROTOCOL_VERSION,
    )


class MetricUpdates(Queue[MetricUpdate, MetricsBySubset]):
    activity = "Adding new metrics"
    done_message = "metrics added"

    def jobs(self) -> QuerySet[MetricUpdate]:
        own = MetricUpdate.objects.filter(evaluation__version__protocol=PROTOCOL_VERSION)
        return own.select_related("evaluation__submission", "evaluation__version__snapshot").order_by("id")

    def work(self, job: MetricUpdate) -> MetricsBySubset:
        return reports.stored_file(job.evaluation).score(bootstrap=0).subsets

    @transaction.atomic
    def complete(self, job: MetricUpdate, outcome: MetricsBySubset) -> bool:
        evaluation = job.evaluation
        board = boards.lock(evaluation.submission.board_id)
        if not leases.finish(job, Status.SCORED):
            return False
        report = Result.objects.get(evaluation=evaluation).report
        for subset, stored in report["subsets"].items():
            report["subsets"][subset] = metrics = outcome[subset] | stored
            evaluation.scores.filter(subset=subset).update(metrics=metrics)
        Result.objects.filter(evaluation=evaluation).update(report_json=json.dumps(report))
        scoring.update_entry(board, evaluation.submission_id)
        return True

    def fail(self, job: MetricUpdate, reason: str, *, server_at_fault: bool) -> None:
        if leases.finish(job, Status.FAILED, storable(reason)):
            log.error("could not add metrics", extra=self.log_fields(job) | {"error": reason})

    def log_fields(self, job: MetricUpdate) -> dict[str, object]:
        return {"submission": job.evaluation.submission_id, "evaluation": job.evaluation_id}


QUEUE = MetricUpdates()
