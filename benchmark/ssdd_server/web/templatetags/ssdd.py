from collections.abc import Sequence

from django import template
from django.utils.html import format_html

from .. import names
from ..charts import Axis

register = template.Library()
register.filter(names.percent)
register.filter(names.points)
register.filter(names.board_title)
register.filter(names.subset_title)


@register.filter
def metric_title(metric: str) -> str:
    name, subscript = names.metric_parts(metric)
    return format_html("{}<sub>{}</sub>", name, subscript) if subscript else name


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
    low, high, at = (axis.percent(100 * number) for number in (*interval, value))
    zero = format_html('<line class="zero" x1="{0}" x2="{0}" y1="-9" y2="23"/>', axis.percent(0))
    return format_html(
        '<svg class="interval" width="100%" height="14" role="img" aria-label="{} to {}">{}'
        '<line x1="{}" x2="{}" y1="7" y2="7"/><circle cx="{}" cy="7" r="3.5"/></svg>',
        *map(names.percent, interval),
        zero if signed else "",
        *(low, high, at),
    )


@register.simple_tag(takes_context=True)
def site_url(context: template.RequestContext) -> str:
    return context.request.build_absolute_uri("/").rstrip("/")
