"""The rows of the boards. `services/rows.py` makes them from the scores of listed entries.

A row packs its metrics into one column, with 8 bytes for each of `Board.metric_keys`. The bytes sort as
the numbers do, so any database can order a board by a slice of that column. That is as fast as a column
for each metric, whereas ordering by a key of a JSON column takes SQLite nearly three times as long.
"""

import math
from collections.abc import Sequence

import numpy as np
from django.db import models
from django.db.models import Func, Value
from django.db.models.functions import NullIf, Substr

from .datasets import Board, LabelVersion
from .evaluations import Evaluation
from .submissions import Submission

BYTES_PER_METRIC = 8
SIGN_BIT = np.uint64(1 << 63)


def pack(values: Sequence[float | None]) -> bytes:
    """A float's bits sort as its value once the sign bit is flipped, or all bits for a negative float."""
    bits = np.array(values, dtype=np.float64).view(np.uint64)  # None becomes NaN
    return np.where(bits & SIGN_BIT, ~bits, bits ^ SIGN_BIT).astype(">u8").tobytes()


def unpack(packed: bytes | memoryview) -> list[float | None]:
    bits = np.frombuffer(packed, ">u8")
    values = np.where(bits & SIGN_BIT, bits ^ SIGN_BIT, ~bits).view(np.float64)
    return [None if math.isnan(value) else value for value in values.tolist()]


def packed_metric(board: Board, key: str) -> Func:
    """An expression that sorts as this metric does, and is null where the row has no value for it."""
    start = 1 + BYTES_PER_METRIC * board.metric_keys.index(key)  # SQL counts from 1
    own_bytes = Substr("packed_metrics", start, BYTES_PER_METRIC, output_field=models.BinaryField())
    return NullIf(own_bytes, Value(pack([None])))


class BoardRowQuerySet(models.QuerySet["BoardRow"]):
    def on_board(self, board: Board, subset: str) -> "BoardRowQuerySet":
        return self.filter(version=board.version_id, subset=subset)


class BoardRow(models.Model):
    """A method's line on a board, on one subset of one label version."""

    version = models.ForeignKey(LabelVersion, models.RESTRICT, related_name="+", db_index=False)
    subset = models.CharField(max_length=100)
    runs = models.PositiveIntegerField()  # how many listed entries the method has
    # The run that stands for the method.
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="+", db_index=False)
    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="+")
    submitted_at = models.DateTimeField()

    ranking_value = models.FloatField(null=True)
    interval_low = models.FloatField(null=True)
    interval_high = models.FloatField(null=True)
    packed_metrics = models.BinaryField()

    objects = BoardRowQuerySet.as_manager()

    class Meta:
        indexes = [
            # With the last two fields, a page's ids are found without reading the table.
            models.Index(
                fields=["version", "subset", "-ranking_value", "submitted_at", "submission"], name="ranking"
            )
        ]
        constraints = [
            models.UniqueConstraint(fields=["submission", "version", "subset"], name="one_row_per_subset")
        ]

    def __str__(self) -> str:
        return f"row of {self.submission_id} on {self.subset}"
