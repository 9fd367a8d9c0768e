"""The paired test of two results on one subset."""

from dataclasses import dataclass

from ..arrays import Floats
from .resamples import interval


@dataclass(frozen=True)
class Estimate:
    """A metric on one subset, and on each resample of that subset's images."""

    value: float | None  # None where the subset has no ship
    resampled: Floats


@dataclass(frozen=True)
class Difference:
    """A minus B."""

    value: float | None
    interval: tuple[float, float] | None

    @property
    def significant(self) -> bool:
        """Whether the choice of test images cannot explain it."""
        return self.interval is not None and (self.interval[0] > 0 or self.interval[1] < 0)


def paired_difference(a: Estimate, b: Estimate) -> Difference:
    """Both must come from the same resamples of the same labels."""
    if a.value is None or b.value is None:
        return Difference(None, None)
    return Difference(a.value - b.value, interval(a.resampled - b.resampled))
