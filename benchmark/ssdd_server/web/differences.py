"""Two scored entries' AP, told apart by the paired test."""

from dataclasses import dataclass

from ssdd_eval.statistics.differences import Estimate, paired_difference

from ..models import Evaluation
from ..services.results import resampled_ap


@dataclass(frozen=True)
class Difference:
    """A minus B."""

    subset: str
    a: float | None
    b: float | None
    interval: tuple[float, float] | None

    @property
    def value(self) -> float | None:
        return None if self.a is None or self.b is None else self.a - self.b

    @property
    def winner(self) -> str:
        """Empty where the choice of test images can explain the difference."""
        low, high = self.interval or (0, 0)
        return "A" if low > 0 else "B" if high < 0 else ""


def difference(a: Evaluation, b: Evaluation, subset: str) -> Difference:
    samples = resampled_ap([a.pk, b.pk], subset)
    ap_a, ap_b = (one.result.report["subsets"][subset]["AP"] for one in (a, b))
    interval = None
    if {a.pk, b.pk} <= samples.keys():
        interval = paired_difference(Estimate(ap_a, samples[a.pk]), Estimate(ap_b, samples[b.pk])).interval
    return Difference(subset, ap_a, ap_b, interval)
