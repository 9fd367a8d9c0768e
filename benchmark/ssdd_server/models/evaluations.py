import json
from functools import cached_property
from typing import Any

import msgspec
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
    # Equal for the same predictions, which are one run. For a score of protocol 1, it is of its resamples.
    digest = models.CharField(max_length=64, blank=True, db_index=True)

    class Meta:
        indexes = [
            models.Index(fields=["status", "rescore", "id"], name="job_queue"),
            models.Index(fields=["submission", "version"], name="history"),
            models.Index(fields=["rescore", "submission"], name="jobs_of_a_rescore"),
        ]

    def __str__(self) -> str:
        return f"evaluation {self.pk} of {self.submission_id}"


class Result(models.Model):
    """The large outputs of a scored evaluation. They are kept apart, so that lists need not read them."""

    evaluation = models.OneToOneField(Evaluation, models.CASCADE, primary_key=True, related_name="result")
    # JSON as text, because PostgreSQL's jsonb would reorder subsets and metrics.
    report_json = models.TextField()  # without the curves, which few pages need
    curves_json = models.TextField()

    def __str__(self) -> str:
        return f"result {self.pk}"

    @cached_property
    def report(self) -> dict[str, Any]:
        return json.loads(self.report_json)

    @cached_property
    def curves(self) -> dict[str, dict[str, list[float]]]:
        return msgspec.json.decode(self.curves_json)  # it reads floats several times as fast

    @property
    def full_report(self) -> dict[str, Any]:
        """With every key of `Report.to_dict()`, even if protocol 1 gave the score."""
        evaluation = self.evaluation
        added = {
            "version": evaluation.version.content_hash,
            "threshold": None,
            "predictions": evaluation.digest,
        }
        missing = {key: value for key, value in added.items() if key not in self.report}
        return self.report | missing | {"curves": self.curves}


class Score(models.Model):
    """An evaluation's metrics on one subset. A board's rows are made from these."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="scores", db_index=False)
    subset = models.CharField(max_length=100)
    metrics = models.JSONField()  # by key, as in the report

    class Meta:
        constraints = [models.UniqueConstraint(fields=["evaluation", "subset"], name="one_score_per_subset")]

    def __str__(self) -> str:
        return f"score of {self.subset} in evaluation {self.evaluation_id}"


class StoredEstimate(models.Model):
    """All that a paired test needs of an evaluation, for one metric on one subset."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="estimates", db_index=False)
    subset = models.CharField(max_length=100)
    metric = models.CharField(max_length=50)
    data = models.BinaryField()  # from `Estimate.to_bytes`

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["evaluation", "subset", "metric"], name="one_estimate_a_column")
        ]

    def __str__(self) -> str:
        return f"estimate of {self.subset}.{self.metric} in evaluation {self.evaluation_id}"


class Resamples(models.Model):
    """What protocol 1 stored in place of an estimate: AP in each resample of one subset."""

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
