import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from string import ascii_uppercase
from typing import Any

from django import template
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe
from django.utils.text import Truncator

from ssdd_eval.metrics import Metric, MetricTable
from ssdd_eval.options import with_labels
from ssdd_eval.present.charts import Axis
from ssdd_eval.present.notation import HTML, detection_score, scaled, size_standard_title, subset_title
from ssdd_eval.present.table_cells import Cell
from ssdd_eval.present.table_columns import MEASURED_COSTS
from ssdd_eval.present.worst_images import written_share
from ssdd_eval.statistics.differences import Difference

from ...models import Board, Challenge
from ...models.submissions import result_url
from ...services.row_reading import Row
from ..boards import board_title, task_of
from ..markdown import as_html

Values = Mapping[str, Any]  # one subset's metrics, by key

IN_A_CELL = replace(HTML, spread_form='{} <small class="sd">± {}</small>')
FLAG_TAGS = {"pretrained": "pretrained", "extra_data": "extra data", "tta": "TTA"}

register = template.Library()
register.filter(with_labels)
register.filter(detection_score)
register.filter(board_title)
register.filter(result_url)  # for the rows of a board, where {% url %} would take a tenth of the page's time
register.filter(size_standard_title)
register.filter(subset_title)
register.filter("markdown", as_html)


@register.filter
def task_title(board: Board) -> str:
    return task_of(board).shapes.capitalize()


@register.filter
def shortened(text: str, length: int) -> str:
    """As `truncatechars`, which is slow even where there is nothing to cut."""
    return text if len(text) <= length else Truncator(text).chars(length)


@register.filter
def with_code(text: str) -> str:
    """Sets what stands between `backticks` as code."""
    return mark_safe(re.sub("`([^`]*)`", r"<code>\1</code>", escape(text)))


@register.filter
def with_links_to(text: str, entry_ids: Collection[str]) -> str:
    """Makes a link of each of these ids in the text."""
    words = (
        format_html('<a href="{}">{}</a>', reverse("submission", args=[word]), word)
        if word in entry_ids
        else escape(word)
        for word in re.split(r"(\w+)", text)
    )
    return mark_safe("".join(words))


@register.filter
def moment(time: datetime) -> str:
    """In UTC. The site's script adds the reader's own time."""
    time = time.astimezone(UTC)
    clock = f"{time:%H:%M:%S}" if time.second else f"{time:%H:%M}"
    written = f"{time.day} {time:%B %Y}, {clock}\N{NO-BREAK SPACE}UTC"
    return format_html('<time datetime="{}">{}</time>', time.isoformat(timespec="seconds"), written)


@register.filter
def next_opening(challenge: Challenge) -> datetime:
    """Of one that is not open. It may have opened in the instant since its stage was read."""
    now = timezone.now()
    return min((phase.opens for phase in challenge.phases.all() if now < phase.closes), default=now)


@register.filter
def move(row: Row) -> str:
    """How far a team's final rank is from its public one."""
    if row.rank is None or row.public_rank is None:
        return HTML.missing
    places = row.public_rank - row.rank
    kind, shown = (
        ("up", f"▲ {places}") if places > 0 else ("down", f"▼ {-places}") if places else ("same", "=")
    )
    words = f"{kind} {abs(places)} from" if places else "same as"
    return format_html(
        '<span class="move {}" role="img" aria-label="{label}" title="{label}">{}</span>',
        kind,
        shown,
        label=f"{words} public rank {row.public_rank}",
    )


@register.filter
def thousands(number: int) -> str:
    return f"{number:,}"


@register.filter
def stated_number(value: float | None) -> str:
    """A number that someone stated, such as a speed, with the digits that they gave."""
    return HTML.missing if value is None else f"{value:,.7g}"


@register.filter
def measured(value: float, name: str) -> str:
    """One of the costs that the site measured."""
    return MEASURED_COSTS[name].written(value)


# Metrics


@register.filter
def heading(metric: Metric) -> str:
    return mark_safe(HTML.heading(metric))


@register.filter
def metrics_in(table: MetricTable) -> list[Metric]:
    return [metric for group in table.groups for metric in group.metrics]


@register.filter
def as_metric(value: float | None, metric: Metric) -> str:
    return HTML.value(metric, value)


@register.filter
def as_difference(difference: float | None, metric: Metric) -> str:
    return HTML.difference(metric, difference)


@register.filter
def as_difference_interval(ends: Sequence[float] | None, metric: Metric) -> str:
    return HTML.difference_interval(metric, ends) if ends else ""


@register.filter
def value_of(values: Values, metric: Metric) -> str:
    """A score that was stored before the metric was added has no value for it."""
    return HTML.value(metric, values.get(metric.key))


@register.filter
def mean_of(row: Row, metric: Metric) -> str:
    """With the spread of its runs, if it has several."""
    return mark_safe(_mean_of(row, metric))


def _mean_of(row: Row, metric: Metric) -> str:
    return IN_A_CELL.mean(metric, row.metrics.get(metric.key), row.sd.get(metric.key))


@register.filter
def with_spread(cell: Cell, metric: Metric) -> str:
    return mark_safe(IN_A_CELL.mean(metric, cell.mean, cell.sd))


@register.filter
def interval_of(values: Values, metric: Metric) -> str:
    ends = values[metric.interval_key]
    return HTML.interval(metric, ends) if ends else ""


@register.filter
def as_share(share: float, metric: Metric) -> str:
    return written_share(metric, share)


@register.filter
def as_p_value(p_value: float | None) -> str:
    return mark_safe(HTML.p_value(p_value))


@register.filter
def winner(difference: Difference) -> str:
    """A or B, or nothing where the test gives no verdict, or cannot tell them apart."""
    if not (difference.significant and difference.interval):
        return ""
    return "A" if difference.interval[0] > 0 else "B"


# Table cells, which hold no user's text. They are joined here, as a template's loop takes ten times as long.


@register.filter
def group_headings(table: MetricTable) -> str:
    cells = (
        f'<th colspan="{len(group.metrics)}" scope="colgroup">{group.title}</th>' for group in table.groups
    )
    return mark_safe("".join(cells))


@register.filter
def metric_headings(metrics: Iterable[Metric]) -> str:
    return mark_safe("".join(f'<th class="number">{HTML.heading(metric)}</th>' for metric in metrics))


@register.filter
def difference_cells(differences: Values, metrics: Iterable[Metric]) -> str:
    texts = (HTML.difference(metric, differences[metric.key]) for metric in metrics)
    return mark_safe("".join(f'<td class="number key">{text}</td>' for text in texts))


@register.filter
def metric_cells(values: Values, metrics: Iterable[Metric]) -> str:
    return mark_safe("".join(f'<td class="number">{value_of(values, metric)}</td>' for metric in metrics))


@register.filter
def board_cell(row: Row, column: Any) -> str:
    return mark_safe(_board_cell(row, column))


def _board_cell(row: Row, column: Any) -> str:
    if column.metric:
        return _mean_of(row, column.metric)
    if column.cost:
        return measured(row.cost[column.key], column.key) if row.cost else HTML.missing
    return str(row.runs) if column.key == "runs" else row.created_at.date().isoformat()


@register.filter
def board_cells(row: Row, columns: Iterable[Any]) -> str:
    """A narrow screen shows the sorted column beside the names, and not among these."""
    cells = []
    for column in columns:
        classes = "number" if column.metric else "number soft"
        if column.cost and row.cost:
            classes = "number measured"
        if column.order:
            classes += " wide-only"
        cells.append(f'<td class="{classes}">{_board_cell(row, column)}</td>')
    return mark_safe("".join(cells))


@register.simple_tag
def verified_tag() -> str:
    return mark_safe('<span class="tag verified" title="The server ran this model">verified</span>')


@register.filter
def row_tags(row: Row) -> str:
    """Each has a space before it."""
    tags = [verified_tag()] if row.verified else []
    if row.reference:
        tags.append('<span class="tag reference">reference</span>')
    tags += [f'<span class="tag">{title}</span>' for flag, title in FLAG_TAGS.items() if row.details[flag]]
    return mark_safe("".join(f" {tag}" for tag in tags))


@register.simple_tag
def tie_mark() -> str:
    return mark_safe(
        '<span class="tie" role="img" aria-label="Level with the leader:" '
        'title="The paired test cannot tell it from the leader">≈</span>'
    )


# Drawings


@register.filter
def letter(number: int) -> str:
    """A for 1. It names a dot, where a number would look like a rank."""
    return ascii_uppercase[number - 1]


@register.simple_tag
@lru_cache(maxsize=8)  # every precision-recall chart has the same two
def draw_axes(x: Axis, y: Axis) -> str:
    return render_to_string("web/parts/chart_axes.html", {"x": x, "y": y})


@register.simple_tag
def draw_interval(axis: Axis, metric: Metric, values: Values) -> str:
    """A dot at the value, on a line across its interval."""
    value, ends = values[metric.key], values[metric.interval_key]
    if value is None or not ends:
        return ""
    label = " to ".join(HTML.value(metric, end) for end in ends)
    return _interval_svg(label, *_positions(axis, metric, [*ends, value]))


@register.simple_tag
def draw_difference(axis: Axis, metric: Metric, difference: Difference) -> str:
    """The same, with a line at zero."""
    if difference.value is None or not difference.interval:
        return ""
    label = HTML.difference_interval(metric, difference.interval)
    return _interval_svg(label, *_positions(axis, metric, [*difference.interval, difference.value, 0]))


@register.simple_tag
def ranking_cells(row: Row, metric: Metric, axis: Axis, shows_moves: bool) -> str:
    """A board's cells of the ranking metric: its mean, the team's move, and its interval, also drawn."""
    tie = f"{tie_mark()} " if row.tied_with_leader else ""
    moved = f'<td class="number">{move(row)}</td>' if shows_moves else ""
    return mark_safe(
        f'<td class="number key">{tie}{_mean_of(row, metric)}</td>{moved}'
        f'<td class="range wide-only">{interval_of(row.metrics, metric)}</td>'
        f'<td class="drawn">{draw_interval(axis, metric, row.metrics)}</td>'
    )


def _positions(axis: Axis, metric: Metric, values: Iterable[float]) -> list[str]:
    return [f"{share:.2%}" for share in axis.share([scaled(metric, value) for value in values]).tolist()]


def _interval_svg(label: str, low: str, high: str, dot: str, zero: str = "") -> str:
    zero_line = f'<line class="zero" x1="{zero}" x2="{zero}" y1="-9" y2="23"/>' if zero else ""
    return mark_safe(
        f'<svg class="interval" width="100%" height="14" role="img" aria-label="{label}">{zero_line}'
        f'<line x1="{low}" x2="{high}" y1="7" y2="7"/><circle cx="{dot}" cy="7" r="3.5"/></svg>'
    )


@register.simple_tag(takes_context=True)
def site_url(context: template.RequestContext) -> str:
    return context.request.build_absolute_uri("/").rstrip("/")
