import json
from functools import cached_property
from typing import Any

from django.db import models

from .datasets import LabelVersion
from .jobs import Job


class Evaluation(Job):
    """One scoring of an entry on one label version. Once finished, it is a line of the entry's history."""

    submission = models.ForeignKey("Submission", models.CASCADE, related_name="evaluations", db_index=False)
    version = models.ForeignKey(LabelVersion, models.RESTRICT, related_name="evaluations", db_index=False)
    rescore = models.ForeignKey(
        "Rescore", models.RESTRICT, null=True, blank=True, related_name="evaluations", db_index=False
    )
    ranking_value = models.FloatField(null=True, blank=True)  # the task's ranking metric, on all images

    class Meta:
        indexes = [
            models.Index(fields=["status", "rescore", "id"], name="job_queue"),
            models.Index(fields=["submission", "version"], name="history"),
            models.Index(fields=["rescore", "submission"], name="jobs_of_a_rescore"),
        ]

    def __str__(self) -> str:
        return f"evaluation {self.pk} of {self.submission_id}"


class MetricUpdate(Job):
    """Adds to a scored evaluation the metrics that its task has gained since."""

    evaluation = models.OneToOneField(Evaluation, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"metric update of evaluation {self.evaluation_id}"


class Result(models.Model):
    """The large outputs of a scored evaluation. They are kept apart, so that lists need not read them."""

    evaluation = models.OneToOneField(Evaluation, models.CASCADE, primary_key=True, related_name="result")
    # JSON as text, because PostgreSQL's jsonb would reorder subsets and metrics.
    report_json = models.TextField()
    curves_json = models.TextField()

    def __str__(self) -> str:
        return f"result {self.pk}"

    @cached_property
    def report(self) -> dict[str, Any]:
        return json.loads(self.report_json)

    @cached_property
    def curves(self) -> dict[str, dict[str, list[float]]]:
        return json.loads(self.curves_json)


class Score(models.Model):
    """An evaluation's metrics on one subset. A board's rows are made from these."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="scores", db_index=False)
    subset = models.CharField(max_length=100)
    metrics = models.JSONField()  # by key, as in the report

    class Meta:
        constraints = [models.UniqueConstraint(fields=["evaluation", "subset"], name="one_score_per_subset")]

    def __str__(self) -> str:
        return f"score of {self.subset} in evaluation {self.evaluation_id}"


class Resamples(models.Model):
    """The ranking metric on each resample of one subset, which is all that a paired test needs."""

    VALUE_TYPE = "<f8"

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="resamples", db_index=False)
    subset = models.CharField(max_length=100)
    values = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["evaluation", "subset"], name="one_resampling_a_subset")
        ]

    def __str__(self) -> str:
        return f"resamples of {self.subset} in evaluation {self.evaluation_id}"
