from django.contrib.auth.models import User
from django.db import models

from .submissions import Hold, Submission


class Rescore(models.Model):
    """A run of re-scoring. Its progress is the state of its evaluations, so a restart loses none."""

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
    """An entry before and after a run. The rank is null while the score is not a row of its board."""

    rescore = models.ForeignKey(Rescore, models.CASCADE, related_name="changes")
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+")
    old_ap = models.FloatField("old AP", null=True)
    new_ap = models.FloatField("new AP", null=True)
    old_rank = models.PositiveIntegerField(null=True)
    new_rank = models.PositiveIntegerField(null=True)
    error = models.TextField(blank=True)
    by_move = models.BooleanField(default=False)  # taken as the board moved to a new version, and final

    def __str__(self) -> str:
        return f"change of {self.submission_id}"

    @property
    def summary(self) -> str:
        old, new = ("–" if ap is None else f"{100 * ap:.2f}" for ap in (self.old_ap, self.new_ap))
        moved = f"AP {old} → {new}"
        if self.old_rank or self.new_rank:
            moved += f", rank {self.old_rank or '–'} → {self.new_rank or '–'}"
        if self.old_rank and not self.new_rank and self.submission.hold == Hold.HELD:
            moved += f", held for review: {self.submission.hold_reason}"
        return f"{moved}, failed: {self.error}" if self.error else moved
