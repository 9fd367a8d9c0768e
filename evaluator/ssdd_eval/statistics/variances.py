"""Variances that add up, each with how well it is known."""

import math

import msgspec
import numpy as np

from ..arrays import Floats, Ints
from .student import critical_t

MOST_DEGREES = 10_000  # beyond this, Student's t is the normal distribution to three decimals


class Variance(msgspec.Struct, frozen=True):
    value: float = 0.0
    doubt: float = 0.0  # the sum of each measured part's square over its degrees of freedom

    @classmethod
    def measured(cls, value: float, degrees: float) -> Variance:
        return cls(value, value**2 / degrees)

    def __add__(self, other: Variance) -> Variance:
        return Variance(self.value + other.value, self.doubt + other.doubt)

    def times(self, factor: float) -> Variance:
        return Variance(self.value * factor, self.doubt * factor**2)

    @property
    def degrees(self) -> float:
        """Of freedom, by the formula of Welch and Satterthwaite."""
        return min(max(self.value**2 / self.doubt, 1), MOST_DEGREES) if self.doubt else MOST_DEGREES


def effective_images(weights: Ints) -> float:
    """How many equal images would say as much as these, which hold so many ships or pixels each (Kish)."""
    squares = np.square(weights, dtype=float).sum()
    return float(float(weights.sum()) ** 2 / squares) if squares else 0.0


def of_images(resampled: Floats, images: float) -> Variance:
    """What the choice of images adds. Resamples of n images vary too little, by the factor (n - 1) / n."""
    defined, total = resampled, resampled.sum()
    if math.isnan(total):  # some resamples drew no ship
        defined = resampled[~np.isnan(resampled)]
        total = defined.sum()
    if len(defined) < 2 or images <= 1:
        return Variance()
    gaps = defined - total / len(defined)
    variance = float(gaps @ gaps) / (len(defined) - 1) / (1 - 1 / images)
    return Variance.measured(variance, min(images, len(defined)) - 1)


def margin(variance: Variance) -> float:
    """Half the width of a 95% interval."""
    return critical_t(variance.degrees) * math.sqrt(variance.value)
