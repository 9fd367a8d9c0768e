"""What every task says about itself."""

from functools import cached_property

from ..datasets.model import Dataset, Labels
from ..metrics import Count, Metric, MetricGroup


class Task:
    name: str
    title: str  # of its board on SSDD
    shapes: str  # what is predicted, in the plural
    rule: str  # how a prediction is held against a label, in sentences
    label_kind: str  # which of a dataset's labels it is scored on

    ranking_metric: Metric  # it has an interval, and differences in it are tested
    # The other metrics, as the tables that show a whole report.
    metric_tables: tuple[tuple[MetricGroup, ...], ...]
    # A board's columns after the ranking metric: one list for each standard of ship sizes.
    board_columns: dict[str, tuple[Metric, ...]]
    counts: tuple[Count, ...]

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """By key, the ranking one first."""
        others = [metric for table in self.metric_tables for group in table for metric in group.metrics]
        return {metric.key: metric for metric in (self.ranking_metric, *others)}

    def labels(self, dataset: Dataset) -> Labels:
        return dataset.labels(self.label_kind)

    def label_hash(self, dataset: Dataset) -> str:
        return dataset.label_hash(self.label_kind)

    def version(self, dataset: Dataset) -> str:
        return dataset.version(self.label_kind)

    def notes(self, dataset: Dataset) -> list[str]:
        return dataset.notes_on(self.label_kind)
