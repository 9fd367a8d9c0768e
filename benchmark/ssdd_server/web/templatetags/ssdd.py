from collections.abc import Iterable, Sequence

import numpy as np
from django import template
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from ssdd_eval import with_labels
from ssdd_eval.present.charts import Axis

from ...services.leaderboard import Row
from .. import names

register = template.Library()
register.filter(with_labels)
register.filter(names.percent)
register.filter(names.points)
register.filter(names.figure)
register.filter(names.score)
register.filter(names.board_title)
register.filter(names.subset_title)


@register.filter
def metric_title(metric: str) -> str:
    name, subscript = names.metric_parts(metric)
    return format_html("{}<sub>{}</sub>", name, subscript) if subscript else name


@register.filter
def percent_cells(values: Iterable[float | None]) -> str:
    return mark_safe("".join(f'<td class="n">{names.percent(value)}</td>' for value in values))


@register.filter
def board_cell(row: Row, column: str) -> str:
    if column == "runs":
        return str(row.runs)
    if column == "date":
        return row.created_at.date().isoformat()
    return (names.score if column == "F1_threshold" else names.percent)(row.metrics[column])


@register.simple_tag
def board_cells(row: Row, columns: Iterable[str], sorted_by: str) -> str:
    """A narrow screen shows the sorted column beside the names, and not among these."""
    cells = []
    for column in columns:
        style = "n soft" if column in ("runs", "date") else "n"
        if column == sorted_by:
            style += " wide-only"
        cells.append(f'<td class="{style}">{board_cell(row, column)}</td>')
    return mark_safe("".join(cells))  # numbers only


@register.filter
def span(interval: Sequence[float] | None) -> str:
    return f"{names.percent(interval[0])}–{names.percent(interval[1])}" if interval else ""


@register.filter
def signed_span(interval: Sequence[float] | None) -> str:
    return f"{names.points(interval[0])} to {names.points(interval[1])}" if interval else ""


@register.simple_tag
def draw_interval(
    axis: Axis, value: float | None, interval: Sequence[float] | None, signed: bool = False
) -> str:
    """A dot at the value on a line across the interval, for a table cell. The axis is in points."""
    if value is None or not interval:
        return ""
    low, high, at, zero = (f"{share:.2%}" for share in axis.share(100 * np.array([*interval, value, 0])))
    words = names.points if signed else names.percent
    rule = f'<line class="zero" x1="{zero}" x2="{zero}" y1="-9" y2="23"/>' if signed else ""
    return mark_safe(  # numbers only
        f'<svg class="interval" width="100%" height="14" role="img" '
        f'aria-label="{words(interval[0])} to {words(interval[1])}">{rule}'
        f'<line x1="{low}" x2="{high}" y1="7" y2="7"/><circle cx="{at}" cy="7" r="3.5"/></svg>'
    )


@register.simple_tag(takes_context=True)
def site_url(context: template.RequestContext) -> str:
    return context.request.build_absolute_uri("/").rstrip("/")
