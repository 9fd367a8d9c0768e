"""Student's t distribution, for one degree of freedom or more. SciPy is too heavy for the base install."""

import math

PRECISION = 1e-13
NORMAL_QUANTILE = 1.959963984540054  # two-sided, at LEVEL
LEVEL = 0.05
# The critical t as a series in 1 / degrees (Fisher and Cornish, 1960). Each term is an odd polynomial
# in the normal quantile: its coefficients from the first power up, and their divisor.
SERIES_TERMS = [
    sum(factor * NORMAL_QUANTILE ** (2 * index + 1) for index, factor in enumerate(factors)) / divisor
    for factors, divisor in [
        ((1,), 1),
        ((1, 1), 4),
        ((3, 16, 5), 96),
        ((-15, 17, 19, 3), 384),
        ((-945, -1920, 1482, 776, 79), 92160),
        ((17955, -765, -1782, 930, 339, 27), 368640),
    ]
]
SERIES_SUFFICES = 60  # from so many degrees on, it gives 11 digits


def two_sided_p(t: float, degrees: float) -> float:
    """The chance of a value further from 0 than `t`: the incomplete beta function I_x(degrees / 2, 1 / 2)."""
    if not t * t:
        return 1.0
    x, rest = degrees / (degrees + t * t), t * t / (degrees + t * t)
    factor = abs(t) * _density(t, degrees)
    # The fraction converges quickly on one side of this point. On the other, I_x(a, b) = 1 - I_rest(b, a).
    if x < (degrees + 2) / (degrees + 5):
        return 2 * factor / degrees * _beta_fraction(degrees / 2, 0.5, x)
    return 1 - 2 * factor * _beta_fraction(0.5, degrees / 2, rest)


def critical_t(degrees: float) -> float:
    """The t whose `two_sided_p` is LEVEL. With few degrees, Newton's method improves on the series."""
    t = 0.0
    for term in reversed(SERIES_TERMS):
        t = t / degrees + term
    while degrees < SERIES_SUFFICES:
        step = (two_sided_p(t, degrees) - LEVEL) / (2 * _density(t, degrees))
        t += step
        if not abs(step) > 1e-6 * t:  # the error that is left is about the square of the step
            break
    return t


def _density(t: float, degrees: float) -> float:
    half = (degrees + 1) / 2
    logarithm = math.lgamma(half) - math.lgamma(degrees / 2) - half * math.log1p(t * t / degrees)
    return math.exp(logarithm) / math.sqrt(degrees * math.pi)


def _beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of DLMF 8.17.22, by the recurrence of its numerators and denominators."""
    value, numerator, denominator = 1.0, 0.0, 1.0  # the last two are of the step before, rescaled
    m = 0
    while True:
        before = value
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        m += 1
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        for term in (odd, even):
            scale = 1 + term * denominator
            value, numerator, denominator = (value + term * numerator) / scale, value / scale, 1 / scale
        if not abs(value - before) > PRECISION * value:
            return value
