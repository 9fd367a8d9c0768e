"""Precision-recall charts, from `Report.curves()`. A task that has no curves gets no charts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from ..arrays import Floats
from ..protocol import RECALL_POINTS
from .charts import Axis, Chart, Colour, Form, Series
from .methods import Method
from .notation import subset_title

Curves = Mapping[str, Sequence[float]]  # of one subset: the precision at each recall point, by overlap

RECALL, PRECISION = Axis.linear("Recall, %", 0, 100), Axis.linear("Precision, %", 0, 100)
OVERLAPS = {"0.50": "IoU 0.50", "0.75": "IoU 0.75", "mean": "Mean of IoU 0.50 to 0.95"}
AREAS = {"0.50": "AP50", "0.75": "AP75", "mean": "AP"}  # the metric that is each curve's mean precision
Style = tuple[Colour, Form]
OVERLAP_STYLES: list[Style] = [("first", "line"), ("second", "line"), ("third", "dashed")]
METHOD_STYLES: list[Style] = [("first", "line"), ("second", "dashed"), ("third", "line")]


def charts_by_subset(curves: Mapping[str, Curves]) -> list[Chart]:
    """For one report: a chart for each subset that has ships, with a curve for each overlap."""
    return [
        _chart(subset_title(subset), {OVERLAPS[key]: curve for key, curve in own.items()}, OVERLAP_STYLES)
        for subset, own in curves.items()
        if own
    ]


def charts_by_overlap(methods: Mapping[str, Curves]) -> list[Chart]:
    """For several reports on one subset, by name: a chart for each overlap, with a curve for each report."""
    return [
        _chart(title, {name: curves[key] for name, curves in methods.items()}, METHOD_STYLES)
        for key, title in OVERLAPS.items()
        if all(key in curves for curves in methods.values())
    ]


def has_curves(methods: Sequence[Method]) -> bool:
    return all(run.report.get("curves") for method in methods for run in method.runs)


def mean_curves(method: Method, subset: str) -> Curves:
    """The mean of its runs' curves, whose area is the mean of their APs."""
    return {key: curves.mean(axis=0).tolist() for key, curves in _curves_of_runs(method, subset).items()}


def chart_of_methods(methods: Sequence[Method], names: Sequence[str], subset: str, overlap: str) -> Chart:
    """Each method's mean curve, with the spread of its runs if it has several."""
    series = []
    for method, name, style in zip(methods, names, cycle(METHOD_STYLES)):
        curves = _curves_of_runs(method, subset)[overlap]
        spread = (100 * curves.min(axis=0), 100 * curves.max(axis=0)) if len(curves) > 1 else None
        series.append(replace(_series(name, curves.mean(axis=0), style), spread=spread))
    return Chart(OVERLAPS[overlap], RECALL, PRECISION, series)


def _curves_of_runs(method: Method, subset: str) -> dict[str, Floats]:
    """By overlap, as [run, recall point]."""
    runs = [run.report.get("curves", {}).get(subset, {}) for run in method.runs]
    return {key: np.array([run[key] for run in runs]) for key in OVERLAPS if all(key in run for run in runs)}


def _series(label: str, precision: Sequence[float] | Floats, style: Style) -> Series:
    return Series(label, 100 * RECALL_POINTS, 100 * np.array(precision), *style)


def _chart(title: str, curves: Curves, styles: list[Style]) -> Chart:
    series = [_series(label, curve, style) for (label, curve), style in zip(curves.items(), cycle(styles))]
    return Chart(title, RECALL, PRECISION, series)
