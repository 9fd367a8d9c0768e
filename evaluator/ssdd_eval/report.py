"""The scores of one set of predictions, as every task gives them."""

from abc import ABC, abstractmethod
from typing import Any

from .arrays import Floats, Ints
from .datasets.model import Dataset
from .errors import SSDDError
from .metrics import Metric
from .predictions import Predictions
from .protocol import PROTOCOL_VERSION
from .statistics.differences import Estimate
from .statistics.resamples import interval


class Report(ABC):
    """`subsets[subset][metric]` is a number, or None where there is no ship to find.

    A subclass fills `subsets`, and calls `_set_resampled` for each subset if intervals were asked for.
    """

    def __init__(self, predictions: Predictions, dataset: Dataset, ranking_metric: Metric) -> None:
        self.task = predictions.task
        self.ranking_metric = ranking_metric
        self.read_as = predictions.reading.description
        self.warnings = predictions.warnings
        self.subsets: dict[str, dict[str, Any]] = {}
        self.resampled: dict[str, Floats] = {}  # the ranking metric in each resample, by subset
        self._dataset = dataset
        self._label_hash = predictions.label_hash

    def __repr__(self) -> str:
        key = self.ranking_metric.key
        return f"<Report {self.task}: {key} {self.subsets['all'][key]}>"

    def estimate(self, subset: str) -> Estimate:
        """The ranking metric, for a paired test."""
        return Estimate(self.subsets[subset][self.ranking_metric.key], self.resampled[subset])

    def to_dict(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "read_as": self.read_as,
            "warnings": list(self.warnings),
            "subsets": {name: dict(metrics) for name, metrics in self.subsets.items()},
            "errors": self.errors(),
            "dataset": self._dataset.name,
            "labels": self._label_hash,
            "protocol": PROTOCOL_VERSION,
        }

    @abstractmethod
    def errors(self) -> dict[str, dict[str, int]]:
        """The total of each of the task's counts, by subset."""

    @abstractmethod
    def tallies(self, threshold: float | None = None) -> dict[str, Ints]:
        """Each of the task's counts in each test image. Predictions with scores are cut at `threshold`."""

    def image_errors(self, threshold: float | None = None) -> dict[str, dict[str, int]]:
        tallies = self.tallies(self.subsets["all"].get("F1_threshold") if threshold is None else threshold)
        return {
            name: {key: int(counts[image]) for key, counts in tallies.items()}
            for image, name in enumerate(self._dataset.test.names)
        }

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

    def check_comparable(self, other: "Report") -> None:
        """Raises SSDDError unless the two were scored on the same ships, subsets and resamples."""
        if self.task != other.task:
            raise SSDDError(f"The reports are of different tasks, {self.task} and {other.task}.")
        if self._label_hash != other._label_hash:
            raise SSDDError("The reports were scored against different labels. Score both on one dataset.")
        if not self._dataset.has_same_subsets(other._dataset):
            raise SSDDError("The reports have different subsets. Score both on one dataset.")
        counts = [len(report.resampled.get("all", ())) for report in (self, other)]
        if counts[0] != counts[1] or not counts[0]:
            raise SSDDError(
                f"The reports have {counts[0]} and {counts[1]} resamples. "
                "Score both with the same bootstrap, of 1 or more."
            )

    @property
    def _judged_subset(self) -> str:
        """A hold is judged on the images that no model can have been trained on."""
        return "unseen" if "unseen" in self.subsets else "all"

    def _set_resampled(self, subset: str, resampled: Floats) -> None:
        """Keeps the ranking metric of each resample, and adds its interval to the subset's metrics."""
        self.resampled[subset] = resampled
        bounds = interval(resampled)
        self.subsets[subset][self.ranking_metric.interval_key] = list(bounds) if bounds else None
