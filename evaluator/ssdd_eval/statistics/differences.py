"""The paired test of two methods on one subset."""

import math
from dataclasses import dataclass

import numpy as np

from .estimates import Estimate, check_paired
from .student import LEVEL, two_sided_p
from .variances import Variance, margin, of_images

ROUNDING = 1e-6  # of stored resamples


@dataclass(frozen=True)
class Difference:
    """A minus B. With no verdict there is no interval or p-value either, and `why_untested` says why."""

    value: float | None
    interval: tuple[float, float] | None = None  # 95%
    p_value: float | None = None
    significant: bool | None = None  # whether the choice of images and of seeds cannot explain it
    why_untested: str | None = None
    assumed_sd: float | None = None  # the least spread between seeds that the test reckoned with


def paired_difference(a: Estimate, b: Estimate) -> Difference:
    """Both must come from the same resamples of the same labels."""
    mean_a, mean_b, why_untested = a.mean, b.mean, a.why_untested or b.why_untested
    if mean_a is None or mean_b is None:
        return Difference(None, why_untested=why_untested)
    value = mean_a - mean_b
    if why_untested:
        return Difference(value, why_untested=why_untested)
    check_paired(a, b)
    gaps = a.resampled - b.resampled
    variance = of_images(gaps, a.images) + _of_seeds(a, b)
    is_same = not value and a.sd == b.sd and not (np.abs(gaps) > ROUNDING).any()
    if is_same:
        return Difference(0.0, (0.0, 0.0), 1.0, False)

    reach = margin(variance)
    significant = abs(value) > reach
    p_value = two_sided_p(value / math.sqrt(variance.value), variance.degrees) if reach else float(not value)
    # Rounding must not put the p-value on the other side of the level than the interval says.
    p_value = min(p_value, math.nextafter(LEVEL, 0)) if significant else max(p_value, LEVEL)
    return Difference(value, (value - reach, value + reach), p_value, significant, assumed_sd=a.assumed_sd)


def _of_seeds(a: Estimate, b: Estimate) -> Variance:
    """What the choice of seeds adds to the difference. A single run is given the other side's spread."""
    fewer, more = sorted((a, b), key=lambda estimate: estimate.runs)
    if fewer.runs == 1:
        return more.seed_variance().times(1 + 1 / more.runs)
    return a.seed_variance().times(1 / a.runs) + b.seed_variance().times(1 / b.runs)
