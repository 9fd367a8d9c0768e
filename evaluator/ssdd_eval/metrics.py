"""What a report's keys mean, as data. Tables, pages and the database all follow it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Metric:
    key: str  # in reports, the API and the database
    symbol: str  # in a table's heading
    subscript: str = ""
    unit: Literal["fraction", "degrees", "score"] = "fraction"
    better: Literal["higher", "lower", "neither"] = "higher"
    title: str = ""  # for a headline, where the symbol is not enough
    meaning: str = ""  # in sentences; metrics that are explained together have the same text
    # The spread between seeds that a test assumes at least, or None if the metric is not tested.
    seed_sd: float | None = None

    @property
    def is_tested(self) -> bool:
        """Whether it can be resampled, so that a difference in it has an interval and a verdict."""
        return self.seed_sd is not None

    @property
    def interval_key(self) -> str:
        return f"{self.key}_ci"


@dataclass(frozen=True)
class MetricGroup:
    """Columns that stand under one heading."""

    title: str
    metrics: tuple[Metric, ...]


@dataclass(frozen=True)
class MetricTable:
    title: str
    groups: tuple[MetricGroup, ...]


@dataclass(frozen=True)
class Count:
    """One of the things that a report counts in each image, such as missed ships."""

    key: str
    title: str
    is_error: bool = True
    meaning: str = ""
