"""The second step: each score's columns become its metrics. `serve` makes the boards' rows from those."""

import hashlib
from itertools import islice
from typing import Any

from django.db import migrations

METRICS = [
    "AP", "AP50", "AP75", "APS", "APM", "APL", "AR1", "AR10", "AR100", "ARS", "ARM", "ARL",
    "APS_ssdd", "APM_ssdd", "APL_ssdd", "AP50_voc07", "precision", "recall", "F1", "F1_threshold",
]  # fmt: skip
REPORTED_METRICS = METRICS[:6]
SCORES_AT_ONCE = 1000


def copy_scores(apps: Any, _: Any) -> None:
    Score, NewScore = (apps.get_model("ssdd", name) for name in ("Score", "NewScore"))
    scores = Score.objects.order_by("pk").values("evaluation", "subset", *METRICS, "AP_low", "AP_high")
    remaining = scores.iterator(SCORES_AT_ONCE)
    while batch := list(islice(remaining, SCORES_AT_ONCE)):
        NewScore.objects.bulk_create(NewScore(**score_fields(old)) for old in batch)


def score_fields(old: dict[str, Any]) -> dict[str, Any]:
    metrics = {key: old[key] for key in METRICS}
    metrics["AP_ci"] = None if old["AP_low"] is None else [old["AP_low"], old["AP_high"]]
    return {"evaluation_id": old["evaluation"], "subset": old["subset"], "metrics": metrics}


def add_digests(apps: Any, _: Any) -> None:
    """The same predictions have the same AP in every resample, so no file needs to be read."""
    Evaluation, Resamples = (apps.get_model("ssdd", name) for name in ("Evaluation", "Resamples"))
    stored = Resamples.objects.filter(subset="all").values_list("evaluation", "values")
    digests = [
        Evaluation(pk=pk, digest=hashlib.sha256(values).hexdigest())
        for pk, values in stored.iterator(SCORES_AT_ONCE)
    ]
    Evaluation.objects.bulk_update(digests, ["digest"], batch_size=200)


def copy_reported_results(apps: Any, _: Any) -> None:
    for result in apps.get_model("ssdd", "ReportedResult").objects.iterator():
        values = {key: getattr(result, key) for key in REPORTED_METRICS}
        result.metrics = {key: value for key, value in values.items() if value is not None}
        result.save(update_fields=["metrics"])


class Migration(migrations.Migration):
    dependencies = [("ssdd", "0003_rows_and_metrics")]

    operations = [
        migrations.RunPython(copy_scores, migrations.RunPython.noop),
        migrations.RunPython(add_digests, migrations.RunPython.noop),
        migrations.RunPython(copy_reported_results, migrations.RunPython.noop),
    ]
