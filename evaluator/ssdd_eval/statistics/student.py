"""Student's t distribution, for any positive degrees of freedom. SciPy is too heavy for the base install."""

import math

PRECISION = 1e-13
NORMAL_QUANTILE = 1.959963984540054  # two-sided, at LEVEL
LEVEL = 0.05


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
    """The t whose `two_sided_p` is LEVEL, by Newton's method. It starts below the answer, and climbs."""
    z = NORMAL_QUANTILE
    t = z + (z**3 + z) / (4 * degrees) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * degrees**2)
    while True:
        step = (two_sided_p(t, degrees) - LEVEL) / (2 * _density(t, degrees))
        t += step
        if not abs(step) > 1e-6 * t:  # the error that is left is about the square of the step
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
