"""The rows of the boards. `services/rows.py` makes them from the scores of listed entries.

A row packs its metrics into one column, with 8 bytes for each of `Board.metric_keys`. The bytes sort as
the numbers do, so any database can order a board by a slice of that column. That is as fast as a column
for each metric, whereas ordering by a key of a JSON column takes SQLite nearly three times as long.
"""

from collections.abc import Sequence

import numpy as np
from django.contrib.auth.models import User
from django.db import models
from django.db.models import Func, Q, Value
from django.db.models.functions import Coalesce, NullIf, Substr

from .challenges import Team
from .datasets import Board, LabelVersion
from .submissions import Submission

BYTES_PER_METRIC = 8
SIGN_BIT = np.uint64(1 << 63)
COSTS = ("parameters", "gflops", "milliseconds")
VERIFIED = Q(milliseconds__isnull=False)


def pack(values: Sequence[float | None]) -> bytes:
    """A float's bits sort as its value once the sign bit is flipped, or all bits for a negative float."""
    bits = np.array(values, dtype=np.float64).view(np.uint64)  # None becomes NaN
    return np.where(bits & SIGN_BIT, ~bits, bits ^ SIGN_BIT).astype(">u8").tobytes()


def unpack(packed: Sequence[bytes | memoryview]) -> list[list[float | None]]:
    """Of several rows, which have equally many values."""
    bits = np.frombuffer(b"".join(packed), ">u8")
    values = np.where(bits & SIGN_BIT, bits ^ SIGN_BIT, ~bits).view(np.float64)
    known = values.astype(object)
    known[np.isnan(values)] = None
    return known.reshape(len(packed), -1).tolist() if packed else []


def packed_metric(board: Board, key: str) -> Func:
    """An expression that sorts as this metric does, and is null where the row has no value for it."""
    start = 1 + BYTES_PER_METRIC * board.metric_keys.index(key)  # SQL counts from 1
    own_bytes = Substr("packed_metrics", start, BYTES_PER_METRIC, output_field=models.BinaryField())
    return NullIf(own_bytes, Value(pack([None])))


class BoardMethod(models.Model):
    """A method that has listed runs on a label version, and what those runs say about it."""

    version = models.ForeignKey(LabelVersion, models.RESTRICT, related_name="+", db_index=False)
    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="+")
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+")  # its newest run
    run_ids = models.JSONField()  # of the entries, the newest first
    evaluation_ids = models.JSONField()  # in the same order
    details = models.JSONField()

    # Those of the details that the database filters by.
    searched = models.TextField()  # folded: its name, some details, and the names of its owner and team
    pretrained = models.BooleanField(null=True)
    extra_data = models.BooleanField(null=True)
    tta = models.BooleanField(null=True)
    has_code = models.BooleanField()

    class Meta:
        constraints = [
            # Someone who has changed teams may have a row of the same name in each.
            models.UniqueConstraint("version", "owner", "name", Coalesce("team", 0), name="one_method_a_name")
        ]

    def __str__(self) -> str:
        return self.name


class RunTotals(models.Model):
    """The scores of a method with several runs, on one subset. A new run is added to these."""

    VALUE_TYPE = "<f8"

    method = models.ForeignKey(BoardMethod, models.CASCADE, related_name="totals", db_index=False)
    subset = models.CharField(max_length=100)
    metrics = (
        models.BinaryField()
    )  # a table, with a line for each run and a column for each of the metric keys
    estimate = models.BinaryField()  # of the ranking metric, from `Estimate.to_bytes`

    class Meta:
        constraints = [models.UniqueConstraint(fields=["method", "subset"], name="one_total_a_subset")]

    def __str__(self) -> str:
        return f"totals of method {self.method_id} on {self.subset}"


class BoardRowQuerySet(models.QuerySet["BoardRow"]):
    def on_board(self, board: Board, subset: str, *conditions: Q) -> BoardRowQuerySet:
        return self.filter(*conditions, version_id=board.version_id, subset=subset)


class BoardRow(models.Model):
    """A method's line on a board: the mean of its runs, on one subset of one label version."""

    version = models.ForeignKey(LabelVersion, models.RESTRICT, related_name="+", db_index=False)
    subset = models.CharField(max_length=100)
    method = models.ForeignKey(BoardMethod, models.CASCADE, related_name="+")
    runs = models.PositiveIntegerField()
    # The newest run, whose id is the row's.
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+", db_index=False)
    submitted_at = models.DateTimeField()

    ranking_value = models.FloatField(null=True)
    interval_low = models.FloatField(null=True)
    interval_high = models.FloatField(null=True)
    packed_metrics = models.BinaryField()
    packed_sd = models.BinaryField()  # empty for one run

    # The means of its runs' measured costs, if all of them are verified.
    parameters = models.FloatField(null=True)
    gflops = models.FloatField(null=True)
    milliseconds = models.FloatField(null=True)

    objects = BoardRowQuerySet.as_manager()

    class Meta:
        indexes = [
            # With the last three fields, a page's ids are found without the table, by any metric.
            models.Index(
                fields=[
                    "version",
                    "subset",
                    "-ranking_value",
                    "submitted_at",
                    "submission",
                    "packed_metrics",
                ],
                name="ranking",
            ),
            models.Index(
                fields=["version", "subset", "milliseconds", "ranking_value"],
                condition=VERIFIED,
                name="times",
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["submission", "version", "subset"], name="one_row_per_subset")
        ]

    def __str__(self) -> str:
        return f"row of {self.submission_id} on {self.subset}"
