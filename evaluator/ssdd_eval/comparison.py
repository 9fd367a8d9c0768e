"""Two reports side by side: is the difference in AP more than the choice of test images explains?"""

from dataclasses import dataclass
from typing import Any

from .report import Report
from .scoring.resampling import paired_difference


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
        ap_a, ap_b = self.a.subsets[subset]["AP"], self.b.subsets[subset]["AP"]
        bounds = paired_difference(self.a.resampled_ap[subset], self.b.resampled_ap[subset])
        return {
            "AP_a": ap_a,
            "AP_b": ap_b,
            "difference": None if ap_a is None else ap_a - ap_b,
            "difference_ci": list(bounds) if bounds else None,
            "significant": bounds is not None and (bounds[0] > 0 or bounds[1] < 0),
        }
