import math
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header, urlencode
from django.views.decorators.http import require_safe

from ssdd_eval.present.charts import interval_axis

from ...models import SCORE_METRICS, Board
from ...services.caching import cached
from ...services.leaderboard import FLAGS, PAGE_SIZE, BoardQuery, read_board
from .. import exports, names
from ..labels import describe_subset, label_notices
from .lookups import all_boards, board_per_dataset, boards_of, choice, explained, page_number, pick_board

ANSWERS = {"": None, "yes": True, "no": False}
FILTERS = {
    "pretrained": ("Pretraining", "Pretrained", "From scratch"),
    "extra_data": ("Extra data", "With extra data", "No extra data"),
    "tta": ("Test-time augmentation", "With TTA", "No TTA"),
    "code": ("Code", "Code available", "No code"),
}
PARAMETERS = ("subset", "sizes", "sort", "q", *FILTERS, "page")
# What the page calls each order of a column: the descending one first.
ORDERS = {"method": ("Z to A", "A to Z"), "date": ("newest first", "oldest first")}


@require_safe
def default_board(request: HttpRequest) -> HttpResponse:
    boards = all_boards()
    return redirect(boards[0] if boards else "home")


def query_from(request: HttpRequest) -> BoardQuery:
    sort = request.GET.get("sort") or "AP"
    return BoardQuery(
        subset=request.GET.get("subset") or "all",
        sort=sort.removeprefix("-"),
        reverse=sort.startswith("-"),
        search=request.GET.get("q", "").strip(),
        **{name: ANSWERS[choice(request, name, ANSWERS)] for name in (*FLAGS, "code")},
    )


@require_safe
@explained
def leaderboard(request: HttpRequest, dataset: str, task: str) -> HttpResponse:
    boards = all_boards()
    board = pick_board(boards, dataset, task)
    # Every visitor gets the same body, so its key and its links hold only the parameters that it reads.
    address = urlencode({name: request.GET[name] for name in PARAMETERS if request.GET.get(name)})
    request.GET = QueryDict(address)
    notices = label_notices(board)
    inputs = ("body", address, notices, [other.version_id for other in boards])
    body = cached(board, inputs, lambda: _render_body(request, board, boards, notices))
    context = {"section": "boards", "synthetic": board.dataset.synthetic, "board": board, "body": body}
    return render(request, "web/leaderboard.html", context)


def _render_body(request: HttpRequest, board: Board, boards: list[Board], notices: dict[str, Any]) -> str:
    query, sizes = query_from(request), choice(request, "sizes", names.SIZE_STANDARDS)
    number = page_number(request)
    page = read_board(board, query, number)
    metrics = names.board_metrics(board.task, sizes)
    if query.sort in SCORE_METRICS and query.sort not in ("AP", *metrics):
        metrics = (*metrics, query.sort)  # an address may sort by any metric
    headings = {name: _heading(query, name) for name in ("method", "AP", *metrics, "runs", "date")}
    others = list(headings)[2:]
    descending, ascending = ORDERS.get(query.sort, ("highest first", "lowest first"))
    context: dict[str, Any] = {
        "synthetic": board.dataset.synthetic,
        "board": board,
        "tasks": [_tab(other, query, sizes) for other in boards_of(boards, board.dataset.name)],
        "datasets": board_per_dataset(boards, board.task),
        "query": query,
        "sizes": sizes,
        "size_edges": names.size_edges(board.task)[sizes],
        "size_switch": _size_switch(query, sizes),
        "filters": [(name, request.GET.get(name, ""), *words) for name, words in FILTERS.items()],
        "narrowed": bool(query.search) or any(request.GET.get(name) for name in FILTERS),
        "page": page,
        "number": number,
        "pages": math.ceil(page.total / PAGE_SIZE),
        "headings": headings,
        "other_columns": others,
        "other_headings": [headings[name] for name in others],
        "sorted_by": headings[query.sort],
        "order": descending if query.descending else ascending,
        "axis": interval_axis(row.metrics["AP_ci"] for row in page.rows),
        "formats": [("csv", "CSV"), ("json", "JSON"), ("tex", "LaTeX")],
        **describe_subset(board, query.subset),
        **notices,
    }
    return render_to_string("web/parts/board_body.html", context, request)


@require_safe
@explained
def export(request: HttpRequest, dataset: str, task: str, format: str) -> HttpResponse:
    """Every row that the page's search and filters leave, in the page's order."""
    board = pick_board(all_boards(), dataset, task)
    if format not in exports.FORMATS:
        raise Http404
    query, sizes = query_from(request), choice(request, "sizes", names.SIZE_STANDARDS)
    contents = exports.export(board, query, sizes, format)
    disposition = content_disposition_header(True, f"{dataset}-{task}-{query.subset}.{format}")
    headers = {"Content-Disposition": disposition}
    return HttpResponse(contents, exports.FORMATS[format].content_type, headers=headers)


def _tab(other: Board, query: BoardQuery, sizes: str) -> dict[str, Any]:
    """A task's tab keeps the subset and the sort only if its board has that subset and that column."""
    columns = ("method", "AP", *names.board_metrics(other.task, sizes), "runs", "date")
    return {
        "board": other,
        "subset": query.subset if query.subset != "all" and query.subset in other.version.subsets else None,
        "sort": _sort_parameter(query.sort, query.reverse) if query.sort in columns else None,
    }


def _sort_parameter(column: str, reverse: bool) -> str | None:
    if reverse:
        return f"-{column}"
    return None if column == "AP" else column


def _heading(query: BoardQuery, name: str) -> dict[str, str]:
    """A click on the sorted column turns its order round."""
    current = query.sort == name
    return {
        "title": name if name in SCORE_METRICS else name.capitalize(),
        "sort": f"-{name}" if current and not query.reverse else name,
        "order": ("descending" if query.descending else "ascending") if current else "",
    }


def _size_switch(query: BoardQuery, sizes: str) -> list[tuple[str, str | None]]:
    """Each standard, with the sort that carries a sorted size column over to it."""
    shown = names.SIZE_STANDARDS[sizes]
    switch = []
    for standard, columns in names.SIZE_STANDARDS.items():
        column = dict(zip(shown, columns, strict=True)).get(query.sort, query.sort)
        switch.append((standard, _sort_parameter(column, query.reverse)))
    return switch
