"""Lines, dots and histograms, as the numbers that parts/chart.html draws in SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats

# Paths are drawn on a square of this side, which the browser stretches to the chart's shape.
SIDE = 1000
MOST_DOTS = 2500


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    marks: Sequence[tuple[float, str]]
    log: bool = False

    @classmethod
    def linear(cls, title: str, low: float, high: float, steps: int = 5) -> "Axis":
        """The narrowest axis with round marks that holds low to high."""
        rough = ((high - low) or 1) / steps
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
        first = math.floor(low / step)
        values = [index * step for index in range(first, max(math.ceil(high / step), first + 1) + 1)]
        return cls(title, values[0], values[-1], [(value, f"{value:,g}") for value in values])

    @classmethod
    def logarithmic(cls, title: str, low: float, high: float) -> "Axis":
        multiples = (1, 2, 5) if high / low < 100 else (1,)
        powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
        values = [times * 10.0**power for power in powers for times in multiples]
        start, end = max(v for v in values if v <= low), min(v for v in values if v > high)
        return cls(title, start, end, [(v, f"{v:,g}") for v in values if start <= v <= end], log=True)

    def share(self, values: ArrayLike) -> Floats:
        """How far along the axis each value lies, from 0 to 1."""
        scale = np.log if self.log else np.asarray
        return (scale(np.asarray(values, float)) - scale(self.low)) / (scale(self.high) - scale(self.low))

    @property
    def ticks(self) -> list[dict[str, str]]:
        values, labels = zip(*self.marks, strict=True)
        return [
            {"label": label, "across": f"{share:.2%}", "down": f"{1 - share:.2%}"}
            for share, label in zip(self.share(values), labels, strict=True)
        ]


@dataclass(frozen=True)
class Series:
    label: str
    style: str  # classes of the stylesheet
    path: str


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    caption: str = ""


def line(x: Axis, y: Axis, xs: ArrayLike, ys: ArrayLike) -> str:
    return "M" + " ".join(_points(x, y, xs, ys))


def dots(x: Axis, y: Axis, xs: ArrayLike, ys: ArrayLike) -> str:
    """Each dot is a line of no length, which a round cap keeps round however the chart is stretched."""
    points = list(dict.fromkeys(_points(x, y, xs, ys)))
    return "".join(f"M{point}h0" for point in points[:: math.ceil(len(points) / MOST_DOTS) or 1])


def bars(x: Axis, y: Axis, edges: Floats, heights: Floats) -> str:
    return line(x, y, np.repeat(edges, 2), np.pad(np.repeat(heights, 2), 1))


def _points(x: Axis, y: Axis, xs: ArrayLike, ys: ArrayLike) -> list[str]:
    across, down = (SIDE * x.share(xs)).tolist(), (SIDE - SIDE * y.share(ys)).tolist()
    return [f"{left:.0f} {top:.0f}" for left, top in zip(across, down, strict=True)]


def interval_axis(intervals: Iterable[Sequence[float] | None]) -> Axis:
    """One scale, in points, for a table's column of drawn intervals."""
    ends = {100 * end for interval in intervals if interval for end in interval}
    if len(ends) < 2:
        ends = {0, 100}
    return Axis.linear("95% interval", min(ends), max(ends), 4)
