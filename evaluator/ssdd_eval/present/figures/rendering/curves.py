"""Lays out charts of curves, with a legend that is also a table of their scores."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from ...charts import Chart, Series
from ..panels import CurvePanel, CurvePanels
from .sheet import LINE_HEIGHT, MARGIN, SOFT_INK, Sheet, text_width

# Okabe and Ito's colours for colour-blind readers, less their yellow, with dark and light ones in turn.
# The lists' lengths have no common factor, so that 60 curves all differ in grey.
COLOURS = ("#0072b2", "#e69f00", "#000000", "#009e73", "#d55e00", "#56b4e9", "#cc79a7")
DASHES = ((), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2), (2.2, 1.2))
MARKERS = ("o", "s", "^", "D", "v", "X", "*", "P", "<", "h", ">", "d")
MARKER_SIZES = {"*": 5.2, "X": 4.2, "P": 4.2, "D": 3.1, "s": 3.2}
MARKER_SPACING = 60  # points along a curve

# In points. The axes' numbers and titles stand left of a chart and under it.
LEFT, UNDER, RIGHT, NUMBERS = 28, 22, 7, 18
TALLEST_CHART = 190
HANDLE, GAP = 22, 7


def lay_out_curves(sheet: Sheet, content: CurvePanels) -> float:
    """Returns where the content ends. Each row of charts has a legend of its own."""
    top = 0.0
    for start in range(0, len(content.panels), content.columns):
        row = content.panels[start : start + content.columns]
        top = _lay_out_row(sheet, row, content.columns, top + GAP if start else MARGIN + 2)
    return top


def style_of(index: int) -> dict[str, Any]:
    colour, dashes = COLOURS[index % len(COLOURS)], DASHES[index % len(DASHES)]
    marker = MARKERS[index % len(MARKERS)]
    return {
        "color": colour,
        "linewidth": 1.0,
        "linestyle": (0, dashes) if dashes else "solid",
        "marker": marker,
        "markersize": MARKER_SIZES.get(marker, 3.6),
        "markerfacecolor": "white" if index % 2 else colour,
        "markeredgewidth": 0.7,
    }


def _lay_out_row(sheet: Sheet, panels: Sequence[CurvePanel], columns: int, top: float) -> float:
    charts, shares = [panel.chart for panel in panels], [1 / columns] * len(panels)
    if enlarged := panels[0].enlarged:
        charts, shares, columns = [*charts, enlarged], [0.38, 0.62], 2
    room = sheet.width - LEFT - columns * RIGHT - (columns - 1) * NUMBERS
    widths = [share * room for share in shares]
    height = min(max(widths) * (0.75 if columns == 1 else 1.1), TALLEST_CHART)
    titles = [sheet.wrap(chart.title, widths[0] + RIGHT, most_lines=2) for chart in charts]
    top += LINE_HEIGHT * max(map(len, titles))
    left: float = LEFT
    for chart, width, title in zip(charts, widths, titles, strict=True):
        sheet.write_lines(title, left + width / 2, top - 2 - LINE_HEIGHT * len(title), "center")
        axes = sheet.axes(left, top, width, height)
        corner = None if chart is enlarged else enlarged
        _draw_chart(axes, chart, width, height, corner)
        sheet.write(chart.x.title, left + width / 2, top + height + UNDER - LINE_HEIGHT, "center")
        if left == LEFT:
            axes.set_ylabel(chart.y.title, labelpad=1)
        left += width + RIGHT + NUMBERS

    if columns == 1 and _lay_out_legend_inside(sheet, panels[0], top + height, room, height):
        return top + height + UNDER
    return _lay_out_legend_under(sheet, panels, top + height + UNDER + 3)


def _draw_chart(axes: Axes, chart: Chart, width: float, height: float, corner: Chart | None) -> None:
    """`corner` is the part of the chart that is enlarged beside it."""
    for index, series in enumerate(chart.series):
        style = style_of(index)
        if series.spread:
            low, high = series.spread
            axes.fill_between(series.x, low, high, color=style["color"], alpha=0.16, linewidth=0)
        (curve,) = axes.plot(series.x, series.y, label=series.label, **style)
        curve.set_marker("none")
        if not (corner and _enters_from_top(series, corner)):  # those have their markers in the enlargement
            x, y = _marker_points(chart, series, (index + 0.5) / len(chart.series), width, height)
            (markers,) = axes.plot(x, y, zorder=3, **style)
            markers.set_linestyle("none")
    for axis, ruler, set_limits in (chart.x, axes.xaxis, axes.set_xlim), (chart.y, axes.yaxis, axes.set_ylim):
        values, labels = zip(*axis.marks, strict=True)
        if axis is chart.x and width / len(values) < NUMBERS - 3:  # no room for every number
            values = tuple(np.linspace(axis.low, axis.high, 3))
            labels = tuple(f"{value:g}" for value in values)
        ruler.set_ticks(values, labels)
        set_limits(axis.low, axis.high + 0.02 * (axis.high - axis.low))  # a curve at 100 stays off the frame
    axes.tick_params(length=2, width=0.5, pad=1.5, color=SOFT_INK)
    axes.tick_params("x", pad=2.5)
    axes.grid(color="#e2e2e2", linewidth=0.4)
    axes.set_axisbelow(True)
    axes.spines[:].set(linewidth=0.5, color=SOFT_INK)
    if corner:
        _mark_corner(axes, corner)


def _enters_from_top(series: Series, corner: Chart) -> bool:
    return bool(np.interp(0, corner.x.share(series.x), corner.y.share(series.y)) > 0.8)


def _marker_points(chart: Chart, series: Series, phase: float, width: float, height: float) -> np.ndarray:
    """Evenly along what is seen of the curve. Each curve has its own phase, so that markers seldom meet."""
    points = np.array([series.x, series.y])
    steps = np.hypot(width * np.diff(chart.x.share(series.x)), height * np.diff(chart.y.share(series.y)))
    along = np.concatenate([[0], np.cumsum(steps)])
    spacing = min(MARKER_SPACING, width / 2)
    x, y = (np.interp(np.arange(phase * spacing, along[-1], spacing), along, values) for values in points)
    return np.array([x, y])[:, (chart.x.share(x) > 0.02) & (chart.y.share(y) > 0.02)]


def _mark_corner(axes: Axes, corner: Chart) -> None:
    size = axes.get_xlim()[1] - corner.x.low, axes.get_ylim()[1] - corner.y.low
    style: dict[str, Any] = {"facecolor": "#00000012", "edgecolor": SOFT_INK, "linewidth": 0.5}
    axes.add_patch(Rectangle((corner.x.low, corner.y.low), *size, **style))


class _Legend:
    """A table with a row for each method: its line, its name, and its score in each panel."""

    def __init__(self, sheet: Sheet, panels: Sequence[CurvePanel], most_width: float) -> None:
        self.sheet, self.panels = sheet, panels
        most_heading = most_width / (len(panels) + 2)
        self.headings = [
            [line for text in panel.score_heading for line in sheet.wrap(text, most_heading)]
            for panel in panels
        ]
        self.score_widths = [
            GAP + max(map(text_width, [*heading, *panel.scores]))
            for heading, panel in zip(self.headings, panels, strict=True)
        ]
        room = most_width - HANDLE - sum(self.score_widths)
        self.names = [sheet.wrap(series.label, room) or [""] for series in panels[0].chart.series]
        self.name_width = max(text_width(line) for name in self.names for line in name)
        self.width = HANDLE + self.name_width + sum(self.score_widths)
        self.heading_height = LINE_HEIGHT * max(map(len, self.headings))
        self.height = self.heading_height + LINE_HEIGHT * sum(map(len, self.names))

    def write(self, rows: range, left: float, top: float) -> float:
        sheet, right = self.sheet, left + HANDLE + self.name_width
        tops = (
            top + self.heading_height + LINE_HEIGHT * np.cumsum([0, *(len(self.names[row]) for row in rows)])
        )
        for row, own_top in zip(rows, tops, strict=False):
            x, y = left + np.linspace(0, HANDLE - 4, 3), np.full(3, own_top + LINE_HEIGHT / 2)
            sheet.add(Line2D(x, y, markevery=[1], zorder=3, **style_of(row)))
            sheet.write_lines(self.names[row], left + HANDLE, own_top)
        for panel, heading, width in zip(self.panels, self.headings, self.score_widths, strict=True):
            # The means stand under each other, whether or not a spread follows.
            means = [score.partition(" ")[0] for score in panel.scores]
            mean_width, score_width = max(map(text_width, means)), max(map(text_width, panel.scores))
            middle, right = right + (GAP + width) / 2, right + width
            sheet.write_lines(heading, middle, tops[0] - LINE_HEIGHT * len(heading), "center", SOFT_INK)
            for row, own_top in zip(rows, tops, strict=False):
                start = middle - score_width / 2 + mean_width - text_width(means[row])
                sheet.write(panel.scores[row], start, own_top)
        return tops[-1]


def _lay_out_legend_inside(
    sheet: Sheet, panel: CurvePanel, bottom: float, width: float, height: float
) -> bool:
    """In the chart's bottom left corner, if it covers no curve there."""
    chart, legend = panel.chart, _Legend(sheet, [panel], sheet.width - 2 * MARGIN)
    right, top = (legend.width + 2 * GAP) / width, (legend.height + 2 * GAP) / height
    for series in chart.series:
        lowest = series.spread[0] if series.spread else series.y
        if right > 1 or np.interp(right, chart.x.share(series.x), chart.y.share(lowest)) < top:
            return False
    corner = LEFT + 3, bottom - legend.height - 7
    backing = Rectangle(corner, legend.width + 5, legend.height + 4, facecolor="white", zorder=2)
    sheet.add(backing)
    legend.write(range(len(chart.series)), corner[0] + 2, corner[1] + 2)
    return True


def _lay_out_legend_under(sheet: Sheet, panels: Sequence[CurvePanel], top: float) -> float:
    """In as many blocks side by side as fit."""
    legend, methods = _Legend(sheet, panels, sheet.width - 2 * MARGIN), len(panels[0].scores)
    pitch = legend.width + 2 * GAP
    blocks = max(min(int((sheet.width + 2 * GAP) / pitch), methods // 2), 1)
    rows = math.ceil(methods / blocks)
    starts = range(0, methods, rows)
    left = (sheet.width + 2 * GAP - len(starts) * pitch) / 2
    return max(
        legend.write(range(start, min(start + rows, methods)), left + block * pitch, top)
        for block, start in enumerate(starts)
    )
