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

    @property
    def interval_key(self) -> str:
        return f"{self.key}_ci"


@dataclass(frozen=True)
class MetricGroup:
    """Columns that stand under one heading."""

    title: str
    metrics: tuple[Metric, ...]


@dataclass(frozen=True)
class Count:
    """One of the things that a report counts in each image, such as missed ships."""

    key: str
    title: str
    is_error: bool = True


PRECISION, RECALL = Metric("precision", "P"), Metric("recall", "R")
