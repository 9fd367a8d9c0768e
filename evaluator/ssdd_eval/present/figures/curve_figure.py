"""The figure of precision-recall curves: its panels, how far they zoom, and its caption."""

import statistics
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ...errors import SSDDError
from ...tasks import Task
from ..charts import Axis, Chart, Series
from ..curves import AREAS, OVERLAPS, chart_of_methods, has_curves, mean_curves
from ..methods import Method, labels, quoted
from ..notation import TEXT, subset_title
from .figure import Figure
from .panels import (
    COLUMN_WIDTH,
    NARROWEST_CHART,
    CurvePanel,
    CurvePanels,
    check_subset,
    check_width,
    columns_for,
)

MOST_METHODS, MOST_PANELS = 60, 18
MOST_BANDS = 6  # more than these hide each other
# A curve's knee is its point of best F1. These are in percent of precision or recall.
ROOM_AROUND_KNEES = 3
FAR_BEHIND = 12


def plot_curves(
    task: Task,
    methods: Sequence[Method],
    *,
    subsets: Sequence[str] = ("all",),
    overlaps: Sequence[str | float] = ("0.50",),
    width: float = COLUMN_WIDTH,
    zoom: bool = True,
) -> Figure:
    """A panel for each subset at each overlap. It needs only the runs' reports."""
    subsets, keys = list(dict.fromkeys(subsets)), list(dict.fromkeys(map(_overlap_key, overlaps)))
    check_width(width)
    _check(task, methods, subsets, keys)
    has_bands = 0 < sum(len(method.runs) > 1 for method in methods) <= MOST_BANDS
    is_alone = len(subsets) == len(keys) == 1
    panels = []
    for subset, overlap in product(subsets, keys):
        chart = chart_of_methods(methods, labels(methods), subset, overlap)
        if not has_bands:
            chart = replace(chart, series=[replace(series, spread=None) for series in chart.series])
        metric = task.metrics[AREAS[overlap]]
        where = [] if subsets == ["all"] else [subset_title(subset)]
        chart = replace(chart, title="" if is_alone else ", ".join([*where, _short_overlap(overlap)]))
        scores = [TEXT.mean(metric, *_mean_and_sd(method, subset, metric.key)) for method in methods]
        enlarged = None
        if zoom:
            if is_alone and width >= 2 * NARROWEST_CHART:
                enlarged = _corner_of_leaders(chart)
            chart = chart if enlarged else _corner(chart, chart.series)
        panels.append(CurvePanel(chart, [*where, metric.key], scores, enlarged))
    # Where they fit, a subset's overlaps make one row.
    in_a_row = len(keys) if 1 < len(keys) <= width / NARROWEST_CHART and len(subsets) > 1 else 0
    columns = in_a_row or columns_for(len(panels), width, NARROWEST_CHART)
    return Figure(_caption(methods, subsets, keys, panels, has_bands), width, CurvePanels(panels, columns))


def _overlap_key(overlap: str | float) -> str:
    key = {"0.5": "0.50"}.get(str(overlap), str(overlap))
    if key not in OVERLAPS:
        raise SSDDError(f"There is no curve at the IoU {quoted(key)}. Choose 0.5, 0.75 or mean.")
    return key


def _check(task: Task, methods: Sequence[Method], subsets: Sequence[str], overlaps: Sequence[str]) -> None:
    check_has_curves(task)
    if not has_curves(methods):
        raise SSDDError("These reports hold no curves. Give the files, or score them again.")
    if len(methods) > MOST_METHODS:
        raise SSDDError(f"A figure can tell up to {MOST_METHODS} curves apart, and these are {len(methods)}.")
    if not 1 <= len(subsets) * len(overlaps) <= MOST_PANELS:
        raise SSDDError(f"A figure has 1 to {MOST_PANELS} panels: one for each subset at each IoU.")
    for subset in subsets:
        for run in (run for method in methods for run in method.runs):
            check_subset(subset, list(run.report["subsets"]))
        if not all(mean_curves(method, subset) for method in methods):
            raise SSDDError(f"The subset {subset} has no ships, so it has no curves.")


def check_has_curves(task: Task) -> None:
    if not set(AREAS.values()) <= task.metrics.keys():
        raise SSDDError(
            f"The task {task.name} has no precision-recall curves: its {task.shapes} have no scores, so a "
            "method has one precision and one recall. A table shows them."
        )


def _mean_and_sd(method: Method, subset: str, key: str) -> tuple[float, float | None]:
    values = [run.report["subsets"][subset][key] for run in method.runs]
    return statistics.fmean(values), statistics.stdev(values) if len(values) > 1 else None


def _knee(series: Series) -> tuple[float, float]:
    recall, precision = np.asarray(series.x), np.asarray(series.y)
    best = np.argmax(recall * precision / np.maximum(recall + precision, 1))
    return recall[best], precision[best]


def _corner(chart: Chart, shown: Sequence[Series]) -> Chart:
    """The top right corner, in which these curves turn down.

    The axes reach well past the farthest knee, so that the curves are seen on both its sides.
    """
    lowest = max(100 - 1.5 * (100 - min(min(_knee(series)) for series in shown)) - ROOM_AROUND_KNEES, 0)
    x, y = (Axis.linear(axis.title, lowest, 100, steps=6) for axis in (chart.x, chart.y))
    return replace(chart, x=x, y=y)


def _corner_of_leaders(chart: Chart) -> Chart | None:
    """Where a weak method needs the whole axes, and leaves the good ones crowded in their corner."""
    reach = [min(_knee(series)) for series in chart.series]
    leaders = [
        series for series, own in zip(chart.series, reach, strict=True) if own > max(reach) - FAR_BEHIND
    ]
    corner = _corner(chart, leaders)
    is_worth_it = 100 - corner.x.low <= (100 - _corner(chart, chart.series).x.low) / 2
    return corner if len(leaders) > 1 and is_worth_it else None


def _short_overlap(overlap: str) -> str:
    return "IoU 0.50–0.95" if overlap == "mean" else OVERLAPS[overlap]


def _caption(
    methods: Sequence[Method],
    subsets: Sequence[str],
    overlaps: Sequence[str],
    panels: Sequence[CurvePanel],
    has_bands: bool,
) -> str:
    at = " and ".join(
        "averaged over IoU 0.50 to 0.95" if key == "mean" else f"at IoU {key}" for key in overlaps
    )
    on = f"the subset{'s' if len(subsets) > 1 else ''} {', '.join(subsets)}"
    sentences = [
        f"Precision-recall curves {at}, on {'all test images' if subsets == ['all'] else on}.",
        "The legend gives the area under each whole curve, in percent.",
    ]
    if any(len(method.runs) > 1 for method in methods):
        runs = ", ".join(
            f"{name}: {len(one.runs)}" for name, one in zip(labels(methods), methods, strict=True)
        )
        sentences.append(
            f"A curve is the mean of a method's runs ({runs}), and ± is their standard deviation."
        )
    if has_bands:
        sentences.append("A band reaches from the lowest run to the highest.")
    if any(panel.enlarged for panel in panels):
        sentences.append("The right panel enlarges the marked corner.")
    if any(panel.chart.x.low for panel in panels):
        sentences.append("The axes do not all start at 0.")
    return " ".join(sentences)
