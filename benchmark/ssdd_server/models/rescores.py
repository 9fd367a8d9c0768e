from django.contrib.auth.models import User
from django.db import models

from .submissions import Hold, Submission


class Rescore(models.Model):
    """A request to score some entries again. Its progress is the state of its evaluations."""

    started_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    description = models.CharField(max_length=200)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    cancelled = models.BooleanField(default=False)

    class Meta:
        verbose_name = "re-score"

    def __str__(self) -> str:
        return f"re-score {self.pk}: {self.description}"


class Change(models.Model):
    """An entry before and after a re-score. A rank is null where the entry is in no row of its board."""

    rescore = models.ForeignKey(Rescore, models.CASCADE, related_name="changes")
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+")
    old_value = models.FloatField(null=True)  # of the board's ranking metric
    new_value = models.FloatField(null=True)
    old_rank = models.PositiveIntegerField(null=True)
    new_rank = models.PositiveIntegerField(null=True)
    error = models.TextField(blank=True)
    # It was recorded when the board changed its version, so the end of the re-score leaves it as it is.
    at_version_change = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"change of {self.submission_id}"

    @property
    def summary(self) -> str:
        metric = self.submission.board.ranking_metric
        old, new = as_percent(self.old_value), as_percent(self.new_value)
        parts = [f"{metric.key} {old} → {new}"]
        if self.old_rank or self.new_rank:
            parts.append(f"rank {self.old_rank or '–'} → {self.new_rank or '–'}")
        if self.old_rank and not self.new_rank and self.submission.hold == Hold.HELD:
            parts.append(f"held for review: {self.submission.hold_reason}")
        if self.error:
            parts.append(f"failed: {self.error}")
        return ", ".join(parts)


def as_percent(value: float | None) -> str:
    """With one digit more than the boards have, so that a small change shows."""
    return "–" if value is None else f"{100 * value:.2f}"
