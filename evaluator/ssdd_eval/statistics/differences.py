"""The paired test of two methods on one subset."""

import math
from dataclasses import dataclass
from typing import NamedTuple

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


class _Test(NamedTuple):
    value: float
    variance: Variance
    reach: float  # half the width of the interval
    significant: bool


def paired_difference(a: Estimate, b: Estimate) -> Difference:
    """Both must come from the same resamples of the same labels."""
    test = _test(a, b)
    if test is None:
        return Difference(_gap(a, b), why_untested=a.why_untested or b.why_untested)
    value, variance, reach, significant = test
    is_same = not value and a.sd == b.sd and not (np.abs(a.resampled - b.resampled) > ROUNDING).any()
    if is_same:
        return Difference(0.0, (0.0, 0.0), 1.0, False)

    p_value = two_sided_p(value / math.sqrt(variance.value), variance.degrees) if reach else float(not value)
    # Rounding must not put the p-value on the other side of the level than the interval says.
    p_value = min(p_value, math.nextafter(LEVEL, 0)) if significant else max(p_value, LEVEL)
    return Difference(value, (value - reach, value + reach), p_value, significant, assumed_sd=a.assumed_sd)


def is_significant(a: Estimate, b: Estimate) -> bool | None:
    """The verdict of `paired_difference` alone. The p-value would take a board longer than the test does."""
    test = _test(a, b)
    return None if test is None else test.significant


def _gap(a: Estimate, b: Estimate) -> float | None:
    return None if a.mean is None or b.mean is None else a.mean - b.mean


def _test(a: Estimate, b: Estimate) -> _Test | None:
    value = _gap(a, b)
    if value is None or a.why_untested or b.why_untested:
        return None
    check_paired(a, b)
    variance = of_images(a.resampled - b.resampled, a.images) + _of_seeds(a, b)
    reach = margin(variance)
    return _Test(value, variance, reach, abs(value) > reach)


def _of_seeds(a: Estimate, b: Estimate) -> Variance:
    """What the choice of seeds adds to the difference. A single run is given the other side's spread."""
    fewer, more = (b, a) if b.runs < a.runs else (a, b)
    if fewer.runs == 1:
        return more.seed_variance().times(1 + 1 / more.runs)
    return a.seed_variance().times(1 / a.runs) + b.seed_variance().times(1 / b.runs)
