"""The second step: each score's columns become its metrics, and those that stood on a board become rows."""

from itertools import islice
from typing import Any

import numpy as np
from django.db import migrations

METRICS = [
    "AP", "AP50", "AP75", "APS", "APM", "APL", "AR1", "AR10", "AR100", "ARS", "ARM", "ARL",
    "APS_ssdd", "APM_ssdd", "APL_ssdd", "AP50_voc07", "precision", "recall", "F1", "F1_threshold",
]  # fmt: skip
REPORTED_METRICS = METRICS[:6]
SCORES_AT_ONCE = 1000


def copy_scores(apps: Any, _: Any) -> None:
    Score, NewScore, BoardRow = (apps.get_model("ssdd", name) for name in ("Score", "NewScore", "BoardRow"))
    apps.get_model("ssdd", "Board").objects.update(metric_keys=METRICS)
    columns = ["submission", "submission__created_at", "version", "evaluation", "subset", "runs"]
    scores = Score.objects.order_by("pk").values(*columns, *METRICS, "AP_low", "AP_high")
    remaining = scores.iterator(SCORES_AT_ONCE)
    while batch := list(islice(remaining, SCORES_AT_ONCE)):
        NewScore.objects.bulk_create(NewScore(**score_fields(old)) for old in batch)
        BoardRow.objects.bulk_create(BoardRow(**row_fields(old)) for old in batch if old["runs"])


def score_fields(old: dict[str, Any]) -> dict[str, Any]:
    metrics = {key: old[key] for key in METRICS}
    metrics["AP_ci"] = None if old["AP_low"] is None else [old["AP_low"], old["AP_high"]]
    return {"evaluation_id": old["evaluation"], "subset": old["subset"], "metrics": metrics}


def row_fields(old: dict[str, Any]) -> dict[str, Any]:
    return {
        "version_id": old["version"],
        "subset": old["subset"],
        "runs": old["runs"],
        "submission_id": old["submission"],
        "evaluation_id": old["evaluation"],
        "submitted_at": old["submission__created_at"],
        "ranking_value": old["AP"],
        "interval_low": old["AP_low"],
        "interval_high": old["AP_high"],
        "packed_metrics": pack([old[key] for key in METRICS]),
    }


def pack(values: list[float | None]) -> bytes:
    """A copy of `models.rows.pack`, because a migration must go on writing the format of its day."""
    bits, sign_bit = np.array(values, dtype=np.float64).view(np.uint64), np.uint64(1 << 63)
    return np.where(bits & sign_bit, ~bits, bits ^ sign_bit).astype(">u8").tobytes()


def copy_reported_results(apps: Any, _: Any) -> None:
    for result in apps.get_model("ssdd", "ReportedResult").objects.iterator():
        values = {key: getattr(result, key) for key in REPORTED_METRICS}
        result.metrics = {key: value for key, value in values.items() if value is not None}
        result.save(update_fields=["metrics"])


class Migration(migrations.Migration):
    dependencies = [("ssdd", "0003_rows_and_metrics")]

    operations = [
        migrations.RunPython(copy_scores, migrations.RunPython.noop),
        migrations.RunPython(copy_reported_results, migrations.RunPython.noop),
    ]
