"""The job of scoring an entry, and what its end does to the entry, its board and its owner's quota."""

import json
import logging
from dataclasses import dataclass
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import F, Q, QuerySet

from ssdd_eval import Report
from ssdd_eval.protocol import PROTOCOL_VERSION, RESAMPLES
from ssdd_eval.statistics.estimates import Estimate

from ..errors import Invalid, NotFound
from ..jobs import leases
from ..jobs.executor import Queue
from ..models import UNFINISHED, Board, Evaluation, Hold, Result, Score, Status, Submission
from . import boards, estimates, model_status, quota, reports, rows, team_rows
from .estimates import Column
from .validation import storable

log = logging.getLogger(__name__)

SERVER_AT_FAULT = "No quota was used, and the staff can score it again."
UNSCORABLE = "The model's predictions could not be scored. The staff can see why, and score them again."


@dataclass(frozen=True)
class Outcome:
    """A report, ready to save. All computing is done by now, so that the board's lock is brief."""

    report: Report
    subsets: dict[str, dict[str, Any]]
    report_json: str
    curves_json: str
    estimates: dict[Column, Estimate]  # of the ranking metric, which the board needs
    digest: str
    hold_reason: str | None


class Evaluations(Queue[Evaluation, Outcome]):
    table = Evaluation
    activity = "Scoring"
    done_message = "scored"

    def __init__(self, condition: Q) -> None:
        self.condition = condition

    def jobs(self) -> QuerySet[Evaluation]:
        """Uploads come before re-scores."""
        own = Evaluation.objects.filter(self.condition, version__protocol=PROTOCOL_VERSION)
        own = own.exclude(submission__in=model_status.awaiting_predictions().values("submission"))
        in_order = own.order_by(F("rescore").asc(nulls_first=True), "id")
        return in_order.select_related("submission", "version__snapshot__dataset")

    def work(self, job: Evaluation) -> Outcome:
        entry = job.submission
        if not entry.file:
            raise Invalid(f"It has no predictions, because its model failed. {entry.model_run.error}")
        report = reports.stored_file(job).score(RESAMPLES)
        plain, key = report.to_dict(), report.ranking_metric.key
        if entry.run_as:
            plain["read_as"] = f"a model that the site ran ({entry.run_as})"
        if could_carry_pixels(job):
            plain = without_traces(plain)
        curves = plain.pop("curves")
        return Outcome(
            report=report,
            subsets=plain["subsets"],
            report_json=json.dumps(plain),
            curves_json=msgspec.json.encode(curves).decode(),
            estimates={(subset, key): report.estimate(subset) for subset in report.subsets},
            digest=report.digest,
            hold_reason=report.hold_reason(),
        )

    def complete(self, job: Evaluation, outcome: Outcome) -> bool:
        if not self.save_score(job, outcome):
            return False
        # Nobody waits for these, so a busy site leaves them to the first table that needs them.
        if not Evaluation.objects.filter(UNFINISHED).exists():
            others = set(estimates.default_columns(job.version)) - outcome.estimates.keys()
            estimates.add(job, {column: outcome.report.estimate(*column) for column in others})
        return True

    @transaction.atomic
    def save_score(self, job: Evaluation, outcome: Outcome) -> bool:
        board, team_boards = boards.lock_for(job.submission)
        ranking_value = outcome.report.subsets["all"][board.ranking_metric.key]
        if not leases.finish(job, Status.SCORED, ranking_value=ranking_value, digest=outcome.digest):
            return False
        save_outcome(job, outcome)
        never_reviewed = Submission.objects.filter(pk=job.submission_id, hold=Hold.NONE)
        newly_held = bool(
            outcome.hold_reason and never_reviewed.update(hold=Hold.HELD, hold_reason=outcome.hold_reason)
        )
        if newly_held:
            log.warning("held for review", extra=self.log_fields(job))
        update_entry(board, team_boards, job, newly_held=newly_held)
        return True

    @transaction.atomic
    def fail(self, job: Evaluation, reason: str, *, server_at_fault: bool) -> None:
        is_secret = could_carry_pixels(job)
        error = storable(f"{reason} {SERVER_AT_FAULT}" if server_at_fault else reason)
        try:
            board, team_boards = boards.lock_for(job.submission)
        except NotFound:  # the job was removed with its board
            return
        if not leases.finish(job, Status.FAILED, UNSCORABLE if is_secret else error):
            return
        update_entry(board, team_boards, job, newly_held=False)
        is_refundable = job.submission.file and not is_secret
        if is_refundable and not job.submission.evaluations.exclude(status=Status.FAILED).exists():
            quota.refund(job.submission)
        log.error("failed", extra=self.log_fields(job) | {"error": error})

    def log_fields(self, job: Evaluation) -> dict[str, object]:
        return {"submission": job.submission_id, "evaluation": job.pk}


# Costly files have a worker of their own, so that they never keep an ordinary upload waiting.
ORDINARY_FILES = Evaluations(Q(submission__costly=False))
COSTLY_FILES = Evaluations(Q(submission__costly=True))
ALL_FILES = Evaluations(Q())


def could_carry_pixels(job: Evaluation) -> bool:
    """Whether its predictions are those of a model that has seen secret images."""
    entry = job.submission
    return bool(entry.model and entry.file) and job.version.snapshot.dataset.secret_images


def without_traces(report: dict[str, Any]) -> dict[str, Any]:
    """Leaves out what a model can set freely: counts, the digest, and the exact score of a detection."""
    subsets = {name: dict(metrics) for name, metrics in report["subsets"].items()}
    for metrics in subsets.values():
        if metrics.get("F1_threshold") is not None:
            metrics["F1_threshold"] = round(min(max(metrics["F1_threshold"], 0), 1), 2)
    return report | {"subsets": subsets, "warnings": [], "detections": None, "predictions": ""}


def save_outcome(evaluation: Evaluation, outcome: Outcome) -> None:
    Result.objects.create(
        evaluation=evaluation, report_json=outcome.report_json, curves_json=outcome.curves_json
    )
    Score.objects.bulk_create(
        Score(evaluation=evaluation, subset=subset, metrics=metrics)
        for subset, metrics in outcome.subsets.items()
    )
    estimates.save(evaluation, outcome.estimates)


def update_entry(board: Board, team_boards: list[Board], finished: Evaluation, *, newly_held: bool) -> None:
    """Brings what the entry shows, and its method's rows, in line with its evaluations."""
    entry = Submission.objects.filter(pk=finished.submission_id)
    rows.choose_shown_evaluations(board, entry)
    if team_boards:
        return team_rows.refresh(team_boards, list(entry.values_list("team", flat=True)))
    for owner_id, method, shown in entry.filter(public=True).values_list("owner", "method", "evaluation"):
        if newly_held or shown == finished.pk:  # a score on the next version changes no row yet
            rows.refresh_methods(board, owner_id, method)
