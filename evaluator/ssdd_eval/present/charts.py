"""Charts of lines, dots and bars as plain numbers, and those numbers as SVG paths."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..metrics import Metric
from .notation import scaled

# Paths are drawn on a square of this side, which the browser stretches to the chart's shape.
SIDE = 1000
MOST_DOTS = 2500

Colour = Literal["first", "second", "third"]  # each medium has its own palette
Form = Literal["line", "dashed", "dots", "large_dots", "bars"]


@dataclass(frozen=True, eq=False)
class Axis:
    title: str
    low: float
    high: float
    marks: Sequence[tuple[float, str]]
    log: bool = False

    @classmethod
    def linear(cls, title: str, low: float, high: float, steps: int = 5) -> Axis:
        """The narrowest axis with round marks that holds low to high."""
        rough = ((high - low) or 1) / steps
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
        first = math.floor(low / step)
        values = [index * step for index in range(first, max(math.ceil(high / step), first + 1) + 1)]
        return cls(title, values[0], values[-1], [(value, f"{value:,g}") for value in values])

    @classmethod
    def logarithmic(cls, title: str, low: float, high: float) -> Axis:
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


@dataclass(frozen=True, eq=False)
class Series:
    """For bars, `x` holds their edges, so it has one number more than `y`."""

    label: str
    x: ArrayLike
    y: ArrayLike
    colour: Colour = "first"
    form: Form = "line"
    spread: tuple[ArrayLike, ArrayLike] | None = None  # the lowest and highest y, where y is a mean


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    caption: str = ""

    def svg_paths(self) -> list[tuple[Series, str]]:
        return [(series, self._svg_path(series)) for series in self.series]

    def _svg_path(self, series: Series) -> str:
        x, y = series.x, series.y
        if series.form == "bars":  # one line along the tops of all the bars
            x, y = np.repeat(x, 2), np.pad(np.repeat(y, 2), 1)
        points = np.rint(SIDE * np.column_stack([self.x.share(x), 1 - self.y.share(y)])).astype(int)
        if series.form not in ("dots", "large_dots"):
            return "M" + " ".join(map(str, points.ravel().tolist()))
        _, first = np.unique(points @ [SIDE + 1, 1], return_index=True)  # one number for each position
        distinct = points[np.sort(first)]
        step = math.ceil(len(distinct) / MOST_DOTS) or 1
        # A dot is a line of no length, which a round cap keeps round however the chart is stretched.
        return "".join(f"M{left} {top}h0" for left, top in distinct[::step].tolist())


def interval_axis(metric: Metric, intervals: Iterable[Sequence[float] | None]) -> Axis:
    """One scale for a table's column of drawn intervals."""
    ends = {scaled(metric, end) for interval in intervals if interval for end in interval}
    if len(ends) < 2:
        ends = {0, scaled(metric, 1)}
    return Axis.linear("95% interval", min(ends), max(ends), 4)
