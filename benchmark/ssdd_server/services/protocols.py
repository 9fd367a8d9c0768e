"""What still holds of a score that an older protocol gave.

An entry whose file is lost cannot be scored again. It stays on its board, with the unchanged metrics.
"""

from typing import Any

import numpy as np
from django.db.models import OuterRef, Subquery

from ssdd_eval import TASKS, SSDDError
from ssdd_eval.statistics.estimates import Estimate
from ssdd_eval.statistics.variances import effective_images

from ..models import LabelVersion, Resamples, Score
from . import labels
from .caching import make_once

# For each older protocol whose ranking metric is unchanged: the metrics that it measured in another way.
# They differ only on a part of the test images, where protocol 1 chose a threshold for each part.
CHANGED_ON_SUBSETS = {1: ("precision", "recall", "F1", "F1_threshold", "angle_error")}


def comparable_versions(version: LabelVersion) -> list[int]:
    """The ids of those whose scores may stand on a board that shows this version."""

    def find_older() -> list[int]:
        same_labels = LabelVersion.objects.filter(snapshot=version.snapshot_id, task=version.task)
        older = same_labels.filter(protocol__in=CHANGED_ON_SUBSETS, protocol__lt=version.protocol)
        return list(older.values_list("pk", flat=True))

    # Only an earlier release could add to them.
    key = ("older versions", version.pk, version.protocol)
    return [version.pk, *make_once(key, find_older)]


def without_changed(metrics: dict[str, Any], subset: str, protocol: int) -> dict[str, Any]:
    """A subset's metrics of that protocol, with None for each that this release would not give."""
    changed = CHANGED_ON_SUBSETS.get(protocol, ()) if subset != "all" else ()
    return {key: None if key in changed else value for key, value in metrics.items()}


def estimates_of_protocol_1(evaluation_ids: list[int], subset: str, key: str) -> dict[int, Estimate]:
    """For those evaluations that have stored resamples of this metric, and whose labels are not lost."""
    if key != "AP":
        return {}
    score = Score.objects.filter(evaluation=OuterRef("evaluation"), subset=subset).values("metrics")
    stored = Resamples.objects.filter(evaluation__in=evaluation_ids, subset=subset)
    found = list(stored.values_list("evaluation", "evaluation__version", Subquery(score), "values"))
    estimates = {}
    for version in LabelVersion.objects.filter(pk__in={row[1] for row in found}).select_related("snapshot"):
        try:
            task, dataset = TASKS[version.task], labels.for_scoring(version)
        except SSDDError:
            continue
        ships = np.bincount(task.labels(dataset).image, minlength=len(dataset.test.names))
        images, seed_sd = effective_images(ships[dataset.subsets[subset]]), task.metrics[key].seed_sd or 0.0
        for pk, version_id, metrics, values in found:
            if version_id == version.pk:
                resampled = np.frombuffer(values, Resamples.VALUE_TYPE)
                estimates[pk] = Estimate((metrics[key],), resampled, images, seed_sd)
    return estimates
