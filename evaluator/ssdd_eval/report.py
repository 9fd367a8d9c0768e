"""The scores of one set of predictions, as every task gives them, and the comparison of two."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .arrays import Floats, Ints
from .datasets.model import Dataset
from .errors import SSDDError
from .metrics import Metric
from .predictions import Predictions
from .protocol import PROTOCOL_VERSION, RESAMPLES
from .statistics.differences import paired_difference
from .statistics.estimates import Estimate
from .statistics.variances import effective_images


class Report(ABC):
    """The scores of one set of predictions. `evaluate` makes one.

    Attributes:
        subsets: `subsets[subset][metric]` is a number, or None where the metric has no value.
        read_as: How the predictions were read, in words.
        warnings: Sentences on anything that looks like a mistake.

    Example:
        >>> report = ssdd_eval.evaluate("predictions.json", demo)
        >>> low, high = report.subsets["all"]["AP_ci"]
        >>> low < report.subsets["all"]["AP"] < high
        True
        >>> report.errors()["inshore"]["missed"]
        7
        >>> list(report.to_dict())[:5]
        ['task', 'read_as', 'warnings', 'subsets', 'errors']
    """

    # `metrics` are the task's, the ranking one first. A subclass fills `subsets`, and calls `_add_intervals`.
    def __init__(
        self,
        predictions: Predictions,
        dataset: Dataset,
        label_kind: str,
        metrics: Mapping[str, Metric],
        resamples: int,
    ) -> None:
        self.task = predictions.task
        self.ranking_metric = next(iter(metrics.values()))
        self.read_as = predictions.reading.description
        self.warnings = predictions.warnings
        self.subsets: dict[str, dict[str, Any]] = {}
        self._predictions = predictions
        self._dataset = dataset
        self._label_kind = label_kind
        self._metrics = metrics
        self._resamples = resamples
        self._label_hash = predictions.label_hash

    def __repr__(self) -> str:
        key = self.ranking_metric.key
        return f"<Report {self.task}: {key} {self.subsets['all'][key]}>"

    @property
    def digest(self) -> str:
        """Equal for the same predictions, however their file was packed."""
        return self._predictions.digest

    def estimate(self, subset: str, metric_key: str | None = None) -> Estimate:
        """One metric of this run, by default the ranking one, to join with other runs and to test.

        It is resampled when it is first asked for: 1,000 times, if the report was made with no intervals.
        """
        key = metric_key or self.ranking_metric.key
        for kind, name, known in (("subset", subset, self.subsets), ("metric", key, self._metrics)):
            if name not in known:
                raise SSDDError(f"There is no {kind} {name}. The report has: {', '.join(known)}.")
        values, seed_sd = (self.subsets[subset][key],), self._metrics[key].seed_sd
        if seed_sd is None:
            return Estimate(values)
        resampled = self._resample(subset, key, self._resamples or RESAMPLES)
        images = effective_images(self._image_weights(subset, key))
        # A model learns a rare kind of ship from few examples, so its seeds differ more on that kind.
        all_ships = self._image_weights("all", self.ranking_metric.key).sum().item()
        rarity = all_ships / max(self._image_weights("all", key).sum().item(), 1)
        return Estimate(values, resampled, images, seed_sd * math.sqrt(rarity))

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON, as `ssdd score --json` prints it."""
        return {
            "task": self.task,
            "read_as": self.read_as,
            "warnings": list(self.warnings),
            "subsets": {name: dict(metrics) for name, metrics in self.subsets.items()},
            "errors": self.errors(),
            "dataset": self._dataset.name,
            "labels": self._label_hash,
            "protocol": PROTOCOL_VERSION,
            "version": self._dataset.version(self._label_kind),
            "threshold": self._predictions.reading.threshold,
            "predictions": self.digest,
            "curves": self.curves(),
        }

    @abstractmethod
    def errors(self) -> dict[str, dict[str, int]]:
        """The total of each of the task's counts, by subset."""

    @abstractmethod
    def tallies(self, threshold: float | None = None) -> dict[str, Ints]:
        """Each of the task's counts in each test image. Predictions with scores are cut at `threshold`."""

    @abstractmethod
    def image_losses(self, subset: str) -> Floats:
        """Each test image's part of what the subset's ranking metric lacks to be 1."""

    @abstractmethod
    def overlay(self, image_name: str) -> dict[str, Any]:
        """What was predicted in one image, to draw. The keys depend on the kind of task."""

    @abstractmethod
    def hold_reason(self) -> str | None:
        """Why these predictions cannot have come from a model, or None if they can."""

    def curves(self) -> dict[str, dict[str, list[float]]]:
        """The precision-recall curves by subset, if the task has any."""
        return {}

    @property
    def score_range(self) -> tuple[float, float]:
        """The lowest and the highest score, or 0 and 1 if there is no score."""
        return 0.0, 1.0

    def prepare_to_draw(self) -> None:  # noqa: B027  # not every task has such work
        """Does at once that part of drawing whose cost grows with the file. The results are kept."""

    @property
    def _judged_subset(self) -> str:
        """A hold is judged on the images that no model can have been trained on."""
        return "unseen" if "unseen" in self.subsets else "all"

    @abstractmethod
    def _resample(self, subset: str, metric_key: str, resamples: int) -> Floats:
        """A tested metric in each resample, or NaN in one that drew no ship."""

    @abstractmethod
    def _image_weights(self, subset: str, metric_key: str) -> Ints:
        """How much of what the metric is about, such as large ships, each of the subset's images holds."""

    def _add_intervals(self) -> None:
        if not self._resamples:
            return
        for name, metrics in self.subsets.items():
            interval = self.estimate(name).interval
            metrics[self.ranking_metric.interval_key] = list(interval) if interval else None


@dataclass(frozen=True)
class Comparison:
    """Two reports side by side: is their difference more than the choice of images and seeds explains?

    Args:
        a: A report with intervals.
        b: Another, of the same task, labels, subsets and number of resamples.

    Raises:
        SSDDError: If the two cannot be compared.

    Example:
        >>> ours = ssdd_eval.evaluate("predictions.json", demo)
        >>> baseline = ssdd_eval.evaluate("baseline.json", demo)
        >>> inshore = ssdd_eval.Comparison(ours, baseline).to_dict()["subsets"]["inshore"]
        >>> list(inshore)
        ['AP_a', 'AP_b', 'difference', 'difference_ci', 'significant', 'p_value', 'why_untested']
    """

    a: Report
    b: Report

    def __post_init__(self) -> None:
        a, b = self.a, self.b
        if a.task != b.task:
            raise SSDDError(f"The reports are of different tasks, {a.task} and {b.task}.")
        if a._label_hash != b._label_hash:
            raise SSDDError("The reports were scored against different labels. Score both on one dataset.")
        if not a._dataset.has_same_subsets(b._dataset):
            raise SSDDError("The reports have different subsets. Score both on one dataset.")
        if a._dataset.max_detections != b._dataset.max_detections:
            raise SSDDError("The reports count different numbers of detections. Score both on one dataset.")
        resamples_a, resamples_b = a._resamples, b._resamples
        if resamples_a != resamples_b or not resamples_a:
            raise SSDDError(
                f"The reports have {resamples_a} and {resamples_b} resamples. "
                "Score both with the same bootstrap, of 1 or more."
            )

    def to_dict(self) -> dict[str, Any]:
        """Both reports, and A's ranking metric minus B's on each subset, as plain data for JSON."""
        subsets = {name: self._difference(name) for name in self.a.subsets}
        return {"task": self.a.task, "a": self.a.to_dict(), "b": self.b.to_dict(), "subsets": subsets}

    def _difference(self, subset: str) -> dict[str, Any]:
        a, b = self.a.estimate(subset), self.b.estimate(subset)
        key, difference = self.a.ranking_metric.key, paired_difference(a, b)
        return {
            f"{key}_a": a.mean,
            f"{key}_b": b.mean,
            "difference": difference.value,
            "difference_ci": list(difference.interval) if difference.interval else None,
            "significant": difference.significant,
            "p_value": difference.p_value,
            "why_untested": difference.why_untested,
        }
