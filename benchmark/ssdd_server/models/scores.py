from django.db import models
from django.db.models import Q

from .datasets import Board, LabelVersion
from .evaluations import Evaluation
from .submissions import Submission

# The report's metrics that have a column of the same name.
SCORE_METRICS = (
    "AP", "AP50", "AP75", "APS", "APM", "APL", "AR1", "AR10", "AR100", "ARS", "ARM", "ARL",
    "APS_ssdd", "APM_ssdd", "APL_ssdd", "AP50_voc07", "precision", "recall", "F1", "F1_threshold",
)  # fmt: skip


class ScoreQuerySet(models.QuerySet["Score"]):
    def on_board(self, board: Board, subset: str) -> "ScoreQuerySet":
        """The public rows: one for each owner's method, its best listed run by AP on `all`."""
        return self.filter(version=board.version_id, subset=subset, runs__gt=0)


class Score(models.Model):
    """A submission's latest metrics on one subset of one label version: narrow, for sorting."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="scores", db_index=False)
    version = models.ForeignKey(LabelVersion, models.RESTRICT, related_name="+", db_index=False)
    subset = models.CharField(max_length=100)
    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="scores")
    # The method's listed runs, on the run that stands for them. 0 on every other, and so off the board.
    runs = models.PositiveIntegerField(default=0)

    AP_low = models.FloatField(null=True)
    AP_high = models.FloatField(null=True)
    AP = models.FloatField(null=True)
    AP50 = models.FloatField(null=True)
    AP75 = models.FloatField(null=True)
    APS = models.FloatField(null=True)
    APM = models.FloatField(null=True)
    APL = models.FloatField(null=True)
    AR1 = models.FloatField(null=True)
    AR10 = models.FloatField(null=True)
    AR100 = models.FloatField(null=True)
    ARS = models.FloatField(null=True)
    ARM = models.FloatField(null=True)
    ARL = models.FloatField(null=True)
    APS_ssdd = models.FloatField(null=True)
    APM_ssdd = models.FloatField(null=True)
    APL_ssdd = models.FloatField(null=True)
    AP50_voc07 = models.FloatField(null=True)
    precision = models.FloatField(null=True)
    recall = models.FloatField(null=True)
    F1 = models.FloatField(null=True)
    F1_threshold = models.FloatField(null=True)

    objects = ScoreQuerySet.as_manager()

    class Meta:
        indexes = [
            # With the last two, a board's rows are counted and joined without reading the table.
            models.Index(
                fields=["version", "subset", "-AP", "runs", "submission"],
                condition=Q(runs__gt=0),
                name="board_rows",
            )
        ]
        constraints = [
            models.UniqueConstraint(fields=["submission", "version", "subset"], name="one_score_a_subset")
        ]

    def __str__(self) -> str:
        return f"score of {self.submission_id} on {self.subset}"
