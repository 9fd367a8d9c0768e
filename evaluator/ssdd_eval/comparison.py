"""Two reports side by side: is their difference more than the choice of test images explains?"""

from dataclasses import dataclass
from typing import Any

from .report import Report
from .statistics.differences import paired_difference


@dataclass(frozen=True)
class Comparison:
    a: Report
    b: Report

    def __post_init__(self) -> None:
        self.a.check_comparable(self.b)

    def to_dict(self) -> dict[str, Any]:
        subsets = {name: self._difference(name) for name in self.a.subsets}
        return {"task": self.a.task, "a": self.a.to_dict(), "b": self.b.to_dict(), "subsets": subsets}

    def _difference(self, subset: str) -> dict[str, Any]:
        a, b = self.a.estimate(subset), self.b.estimate(subset)
        key = self.a.ranking_metric.key
        difference = paired_difference(a, b)
        return {
            f"{key}_a": a.value,
            f"{key}_b": b.value,
            "difference": difference.value,
            "difference_ci": list(difference.interval) if difference.interval else None,
            "significant": difference.significant,
        }
