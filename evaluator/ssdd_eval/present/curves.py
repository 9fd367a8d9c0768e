"""Precision-recall charts, from `Report.curves()`. A task that has no curves gets no charts."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np

from ..protocol import RECALL_POINTS
from .charts import Axis, Chart, Colour, Form, Series
from .notation import subset_title

Curves = Mapping[str, Sequence[float]]  # of one subset: the precision at each recall point, by overlap

RECALL, PRECISION = Axis.linear("Recall, %", 0, 100), Axis.linear("Precision, %", 0, 100)
OVERLAPS = {"0.50": "IoU 0.50", "0.75": "IoU 0.75", "mean": "Mean of IoU 0.50 to 0.95"}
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


def _chart(title: str, curves: Curves, styles: list[Style]) -> Chart:
    series = [
        Series(label, 100 * RECALL_POINTS, 100 * np.array(precision), *style)
        for (label, precision), style in zip(curves.items(), cycle(styles))
    ]
    return Chart(title, RECALL, PRECISION, series)
