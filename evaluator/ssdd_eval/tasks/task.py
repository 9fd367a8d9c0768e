"""What every task says about itself, and what it can do."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..datasets.model import Dataset, Labels
from ..datasets.standards import SizeEdges
from ..datasets.validation import validation_names
from ..errors import DatasetError, Refusal
from ..export import Export, Layout, write_files
from ..metrics import Count, Metric, MetricTable
from ..options import option
from ..predictions import Predictions, Reading
from ..reading import File, Source
from ..report import Report


@dataclass(frozen=True)
class ReadOptions:
    """What the caller of `read_predictions` said about the file."""

    box_format: str | None = None
    angle: str | None = None
    id_map: File | None = None
    threshold: float | None = None
    reading: Reading | None = None  # of an earlier call; it overrides the others


class Task[PredictionsT: Predictions](ABC):
    name: str
    title: str  # of its board on SSDD
    shapes: str  # what is predicted, in the plural
    rule: str  # how a prediction is compared with a label, in sentences
    label_kind: str  # which of a dataset's labels it is scored on
    predicted_as: str  # what its files hold, as `WrongShapes` names it

    ranking_metric: Metric  # reports give its interval
    headline_metrics: tuple[Metric, ...]  # shown large, after the ranking metric
    # The other metrics, as the tables that show a whole report.
    metric_tables: tuple[MetricTable, ...]
    # A board's columns after the ranking metric: one list for each standard of ship sizes.
    board_columns: dict[str, tuple[Metric, ...]]
    table_columns: tuple[str, ...]  # of a paper's table by default, each as "subset.metric"
    counts: tuple[Count, ...]

    uploads: Mapping[str, str]  # what to upload, by the tool that made it; file names are in `backticks`
    export_formats: Mapping[str, Layout]
    file_suffix: str  # of its sample, and of the file that predictions in memory become
    default_threshold: float | None = None  # None if it is chosen from the predictions

    @abstractmethod
    def read(self, source: Source, dataset: Dataset, options: ReadOptions) -> PredictionsT:
        """Raises `Refusal` with the cause and the fix."""

    @abstractmethod
    def with_labels(self, predictions: PredictionsT, dataset: Dataset) -> PredictionsT:
        """Makes what was read against `dataset.without_labels` ready to score on the dataset."""

    @abstractmethod
    def score(self, predictions: PredictionsT, dataset: Dataset, resamples: int) -> Report:
        """With no resamples, the report has no intervals."""

    @abstractmethod
    def to_file(self, source: Source, threshold: float | None = None) -> bytes:
        """One file to upload, which `read` reads as it would the source."""

    @abstractmethod
    def sample(self, dataset: Dataset, seed: int = 0) -> bytes:
        """A made-up prediction file such as a fair model gives, for trying the site.

        If the labels are hidden, it is made from the images' names and sizes alone.
        """

    def check_threshold(self, threshold: float | None) -> None:
        if threshold is not None and not math.isfinite(threshold):
            raise Refusal(f"{option('threshold')} is {threshold}, which is not a score.")

    def columns_with_values(self, subsets: Mapping[str, Mapping[str, Any]]) -> list[str]:
        """The `table_columns` that a dataset has the subset and the ships for, given a report's `subsets`."""
        named = {column: column.rpartition(".") for column in self.table_columns}
        return [
            name for name, (subset, _, key) in named.items() if subsets.get(subset, {}).get(key) is not None
        ]

    def export(
        self, dataset: Dataset, folder: str | os.PathLike[str], format: str, val: float | None = None
    ) -> Path:
        """Writes the dataset's splits, images and this task's labels into a new or empty folder.

        `val` is the share of the training images to hold out, as `validation_names` takes it.
        """
        self.labels(dataset)
        if format not in self.export_formats:
            choices = ", ".join(self.export_formats)
            raise DatasetError(f"The task {self.name} has no export format {format}. It has: {choices}.")
        export = Export(dataset, self.label_kind, Path(folder), validation_names(dataset, val))
        return write_files(self.export_formats[format](export), export.folder)

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """By key, the ranking one first."""
        others = [
            metric for table in self.metric_tables for group in table.groups for metric in group.metrics
        ]
        return {metric.key: metric for metric in (self.ranking_metric, *others)}

    def labels(self, dataset: Dataset) -> Labels:
        return dataset.labels(self.label_kind)

    def label_hash(self, dataset: Dataset) -> str:
        return dataset.label_hash(self.label_kind)

    def version(self, dataset: Dataset) -> str:
        return dataset.version(self.label_kind)

    def notes(self, dataset: Dataset) -> list[str]:
        return dataset.notes_on(self.label_kind)

    def has_truncated_labels(self, dataset: Dataset) -> bool:
        return dataset.is_truncated(self.label_kind)

    def size_edges(self, dataset: Dataset) -> dict[str, SizeEdges]:
        """By the keys of `board_columns`. It is empty if the task has no metrics by ship size."""
        return {}
