import json
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Q

from .datasets import LabelVersion


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SCORED = "scored"
    FAILED = "failed"


UNFINISHED = Q(status__in=[Status.QUEUED, Status.RUNNING])


class Evaluation(models.Model):
    """One scoring of a submission on one label version. The row is the job, and afterwards its history."""

    submission = models.ForeignKey("Submission", models.CASCADE, related_name="evaluations", db_index=False)
    version = models.ForeignKey(LabelVersion, models.RESTRICT, related_name="evaluations", db_index=False)
    rescore = models.ForeignKey(
        "Rescore", models.RESTRICT, null=True, blank=True, related_name="evaluations", db_index=False
    )
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    lease_until = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)
    AP = models.FloatField("AP", null=True, blank=True)  # on `all`

    class Meta:
        indexes = [
            models.Index(fields=["status", "rescore", "id"], name="job_queue"),
            models.Index(fields=["submission", "version"], name="history"),
            models.Index(fields=["rescore", "submission"], name="jobs_of_a_run"),
        ]

    def __str__(self) -> str:
        return f"evaluation {self.pk} of {self.submission_id}"


class Result(models.Model):
    """The large outputs of a scored evaluation, kept out of the rows that lists read."""

    evaluation = models.OneToOneField(Evaluation, models.CASCADE, primary_key=True, related_name="result")
    format = models.PositiveSmallIntegerField(default=1)  # of these fields and of Resamples.values
    # JSON as text, because PostgreSQL's jsonb would reorder subsets and metrics.
    report_json = models.TextField()
    curves_json = models.TextField()
    image_errors_json = models.TextField()

    def __str__(self) -> str:
        return f"result {self.pk}"

    @cached_property
    def report(self) -> dict[str, Any]:
        return json.loads(self.report_json)

    @cached_property
    def curves(self) -> dict[str, dict[str, list[float]]]:
        return json.loads(self.curves_json)

    @cached_property
    def image_errors(self) -> dict[str, dict[str, int]]:
        return json.loads(self.image_errors_json)


class Resamples(models.Model):
    """AP on each resample of one subset, which is all that a paired comparison needs."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="resamples", db_index=False)
    subset = models.CharField(max_length=100)
    values = models.BinaryField()  # little-endian float64

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["evaluation", "subset"], name="one_resampling_a_subset")
        ]

    def __str__(self) -> str:
        return f"resamples of {self.subset} in evaluation {self.evaluation_id}"
