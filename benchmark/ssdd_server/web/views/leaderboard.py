"""A board's page, and its exports."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from django.db.models import prefetch_related_objects
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe

from ssdd_eval.metrics import Metric
from ssdd_eval.present.charts import interval_axis
from ssdd_eval.present.frontier import time_chart
from ssdd_eval.present.notation import HTML, scaled
from ssdd_eval.present.table_columns import MEASURED_COSTS, CostColumn
from ssdd_eval.tasks import Task

from ...models import Board
from ...services import boards, display, finals, speeds
from ...services.caching import cached, make_once
from ...services.leaderboard import PAGE_SIZE, BoardQuery, read_board
from .. import exports
from ..boards import FILTERS, board_context, board_per_dataset, changing_notices, outside_challenges, task_of
from ..challenges import challenge_context, row_of_team
from ..request_handling import attachment, choice, errors_as_pages, page_number

ANSWERS = {"": None, "yes": True, "no": False}
PARAMETERS = ("subset", "sizes", "sort", "q", *FILTERS, "page")
# What the page calls each order of a column: the descending one first.
ORDERS = {"method": ("Z to A", "A to Z"), "date": ("newest first", "oldest first")}
COST_TITLES = {"parameters": "Params (M)", "gflops": "GFLOPs", "milliseconds": "ms"}


@dataclass(frozen=True)
class BoardColumn:
    key: str
    metric: Metric | None  # None for the method, the costs, the runs and the date
    order: str  # "ascending" or "descending" if the board is sorted by it
    sort_on_click: str

    @property
    def title(self) -> str:
        if self.cost:
            return format_html("<small>Measured</small> {}", COST_TITLES[self.key])
        return mark_safe(HTML.heading(self.metric)) if self.metric else self.key.capitalize()

    @cached_property
    def cost(self) -> CostColumn | None:
        return MEASURED_COSTS.get(self.key)


@require_safe
def default_board(request: HttpRequest) -> HttpResponse:
    visible = boards.visible_boards(request.user)
    return redirect(next(iter(outside_challenges(visible) or visible), "home"))


@require_safe
@errors_as_pages
def leaderboard(request: HttpRequest, dataset: str, task: str) -> HttpResponse:
    visible = boards.visible_boards(request.user)
    board = boards.find(visible, dataset, task)
    # Every visitor gets the same body, so its key and its links hold only the parameters that it reads.
    address = urlencode({name: request.GET[name] for name in PARAMETERS if request.GET.get(name)})
    request.GET = QueryDict(address)
    notices = changing_notices(board)
    inputs = ("body", address, notices, [other.version_id for other in visible])
    body = cached(board, inputs, lambda: _render_body(request, board, visible, notices))
    context = {**board_context(board), "section": "boards", "body": body}
    if (challenge := board.dataset.challenge) is None:
        return render(request, "web/leaderboard.html", context)
    prefetch_related_objects([challenge], "phases")
    context |= challenge_context(request, challenge, visible, task)
    context["own_row"] = context["team"] and row_of_team(context["team"], board)
    context["unranked"] = board.dataset.is_final and finals.unranked(board)
    return render(request, "web/challenge/board.html", context)


@require_safe
@errors_as_pages
def export(request: HttpRequest, dataset: str, task: str, format: str) -> HttpResponse:
    """Every row that the page's search and filters leave, in the page's order."""
    board = boards.find(boards.visible_boards(request.user), dataset, task)
    if format not in exports.FORMATS:
        raise Http404
    query, sizes = _query(request, board), choice(request, "sizes", task_of(board).board_columns)
    contents = exports.export(board, query, sizes, format)
    name = f"{dataset}-{task}-{query.subset}.{format}"
    return attachment(contents, exports.FORMATS[format].content_type, name)


def _query(request: HttpRequest, board: Board) -> BoardQuery:
    sort = request.GET.get("sort") or board.ranking_metric.key
    return BoardQuery(
        subset=request.GET.get("subset") or "all",
        sort=sort.removeprefix("-") or sort,
        reverse=sort.startswith("-"),
        search=request.GET.get("q", "").strip(),
        **{name: ANSWERS[choice(request, name, ANSWERS)] for name in FILTERS},
    )


def _render_body(request: HttpRequest, board: Board, visible: list[Board], notices: dict[str, Any]) -> str:
    task, summary = task_of(board), display.summary(board.version)
    query, sizes = _query(request, board), choice(request, "sizes", task.board_columns)
    number = page_number(request)
    page = read_board(board, query, number)

    keys, verified = _column_keys(task, sizes), speeds.verified_state(board)
    has_verified = verified is not None
    if has_verified:
        keys[keys.index("runs") : keys.index("runs")] = MEASURED_COSTS
    if query.sort not in keys:  # an address may sort by any metric
        keys.insert(keys.index("runs"), query.sort)
    if board.dataset.challenge_id and query.sort != "runs":
        keys.remove("runs")  # a team's row is one entry
    method, ranking, *others = columns = [_column(board, query, key) for key in keys]
    descending, ascending = ORDERS.get(query.sort, ("highest first", "lowest first"))
    context = {
        **board_context(board),
        **notices,
        "truncated": summary.truncated,
        "tabs": [_tab(other, query, sizes) for other in boards.of_dataset(visible, board.dataset.name)],
        "datasets": board_per_dataset(outside_challenges(visible), board.task),
        "query": query,
        "summary": summary.subsets[query.subset],
        "sizes": sizes,
        "size_edges": summary.size_edges.get(sizes),
        "size_switch": _size_switch(task, query, sizes),
        "filters": [
            (name, request.GET.get(name, ""), *words)
            for name, words in FILTERS.items()
            if name != "verified" or has_verified or query.verified is not None
        ],
        "has_verified": has_verified,
        "plot": has_verified
        and make_once(
            ("plot", board.version_id, query.subset, verified), partial(_render_plot, board, query.subset)
        ),
        "narrowed": bool(query.search) or any(request.GET.get(name) for name in FILTERS),
        "page": page,
        "has_too_few_images": page.leader and page.leader.rank and not page.leader.interval,
        "number": number,
        "pages": math.ceil(page.total / PAGE_SIZE),
        "shows_moves": board.dataset.is_final,
        "method_column": method,
        "ranking_column": ranking,
        "other_columns": others,
        "sorted_column": columns[keys.index(query.sort)],
        "repeat_sorted_column": any(column.order for column in others),
        "order": descending if query.is_descending(board) else ascending,
        "axis": interval_axis(task.ranking_metric, (row.interval for row in page.rows)),
        "formats": {suffix: writer.title for suffix, writer in exports.FORMATS.items()},
    }
    return render_to_string("web/parts/board_body.html", context, request)


def _render_plot(board: Board, subset: str) -> str:
    """Of the whole board, as the ranks are: a search does not move the frontier."""
    if (found := speeds.read_speeds(board, subset)) is None:
        return ""
    metric = board.ranking_metric
    chart = time_chart(metric, found.milliseconds, found.scores)
    labels = [
        (
            f"{chart.x.share(point.milliseconds):.2%}",
            f"{1 - chart.y.share(scaled(metric, point.ranking_value)):.2%}",
        )
        for point in found.named
    ]
    context = {**board_context(board), "speeds": found, "chart": chart, "labels": labels}
    return render_to_string("web/parts/board_plot.html", context)


def _column_keys(task: Task, sizes: str) -> list[str]:
    metrics = (task.ranking_metric, *task.board_columns[sizes])
    return ["method", *(metric.key for metric in metrics), "runs", "date"]


def _column(board: Board, query: BoardQuery, key: str) -> BoardColumn:
    metric = task_of(board).metrics.get(key)
    if query.sort != key:
        return BoardColumn(key, metric, order="", sort_on_click=key)
    order = "descending" if query.is_descending(board) else "ascending"
    return BoardColumn(key, metric, order, sort_on_click=key if query.reverse else f"-{key}")


def _tab(other: Board, query: BoardQuery, sizes: str) -> dict[str, Any]:
    """The link to a task keeps the subset, the sizes and the sort only where its board has them."""
    task = task_of(other)
    default_sizes = next(iter(task.board_columns))
    sizes = sizes if sizes in task.board_columns else default_sizes
    has_column = query.sort in (*_column_keys(task, sizes), *MEASURED_COSTS)
    return {
        "board": other,
        "subset": query.subset if query.subset != "all" and query.subset in other.version.subsets else None,
        "sizes": None if sizes == default_sizes else sizes,
        "sort": _sort_parameter(task, query.sort, query.reverse) if has_column else None,
    }


def _size_switch(task: Task, query: BoardQuery, sizes: str) -> list[tuple[str, str | None]]:
    """Each standard, with the sort that carries a sorted size column over to it."""
    switch = []
    for standard in task.board_columns:
        counterparts = dict(zip(_column_keys(task, sizes), _column_keys(task, standard), strict=True))
        key = counterparts.get(query.sort, query.sort)
        switch.append((standard, _sort_parameter(task, key, query.reverse)))
    return switch


def _sort_parameter(task: Task, key: str, reverse: bool) -> str | None:
    if reverse:
        return f"-{key}"
    return None if key == task.ranking_metric.key else key
