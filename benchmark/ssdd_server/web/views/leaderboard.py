import math
import sys
from typing import Any

from django.core.cache import caches
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from ...models import Board
from ...services.datasets import labels
from ...services.turns import turn
from .. import exports, names
from ..boards import FLAGS, PAGE_SIZE, BoardQuery, cache_key, read_board
from ..charts import interval_axis
from .lookups import all_boards, board_per_dataset, boards_of, choice, explained, page_number, pick_board

ANSWERS = {"": None, "yes": True, "no": False}
FILTERS = {
    "pretrained": ("Pretraining", "Pretrained", "From scratch"),
    "extra_data": ("Extra data", "With extra data", "No extra data"),
    "tta": ("Test-time augmentation", "With TTA", "No TTA"),
    "code": ("Code", "Code available", "No code"),
}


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
    key = cache_key(board, request.GET.urlencode(), [other.version_id for other in boards])
    body = caches["process"].get(key) or _make_body(request, board, boards, key)
    context = {"section": "boards", "synthetic": board.dataset.synthetic, "board": board, "body": body}
    return render(request, "web/leaderboard.html", context)


def _make_body(request: HttpRequest, board: Board, boards: list[Board], key: str) -> str | None:
    dataset, task = board.dataset.name, board.task
    query, sizes, number = (
        query_from(request),
        choice(request, "sizes", names.SIZE_STANDARDS),
        page_number(request),
    )
    page = read_board(board, query, number)
    metrics = names.board_metrics(task, sizes)
    titles = {"method": "Method", **{name: name for name in ("AP", *metrics)}, "runs": "Runs", "date": "Date"}
    headings = [_heading(query, name, title) for name, title in titles.items()]
    context: dict[str, Any] = {
        "synthetic": board.dataset.synthetic,
        "board": board,
        "tasks": boards_of(boards, dataset),
        "datasets": board_per_dataset(boards, task),
        "query": query,
        "sizes": sizes,
        "size_switch": _size_switch(query, sizes),
        "filters": [(name, request.GET.get(name, ""), *words) for name, words in FILTERS.items()],
        "narrowed": bool(query.search) or any(request.GET.get(name) for name in FILTERS),
        "page": page,
        "number": number,
        "pages": math.ceil(page.total / PAGE_SIZE),
        "headings": headings,
        "axis": interval_axis(row.metrics["AP_ci"] for row in page.rows),
        "rows": [(row, [row.metrics[name] for name in metrics]) for row in page.rows],
        "formats": [("csv", "CSV"), ("json", "JSON"), ("tex", "LaTeX")],
        **describe_labels(board, query.subset),
    }
    with turn(key):
        return caches["process"].get_or_set(
            key, lambda: render_to_string("web/parts/board_body.html", context, request)
        )


@require_safe
@explained
def export(request: HttpRequest, dataset: str, task: str, format: str) -> HttpResponse:
    """Every row that the page's search and filters leave, in the page's order."""
    board = pick_board(all_boards(), dataset, task)
    if format not in exports.FORMATS:
        raise Http404
    query, sizes = query_from(request), choice(request, "sizes", names.SIZE_STANDARDS)
    rows = read_board(board, query, page_size=sys.maxsize).rows
    write, content_type = exports.FORMATS[format]
    disposition = content_disposition_header(True, f"{dataset}-{task}-{query.subset}.{format}")
    contents = write(exports.Table(board, query.subset, sizes, rows))
    return HttpResponse(contents, content_type, headers={"Content-Disposition": disposition})


def describe_labels(board: Board, subset: str) -> dict[str, Any]:
    dataset = labels(board.version)
    chosen = dataset.subsets[subset]
    return {
        "images": int(chosen.sum()),
        "ships": int(chosen[dataset.labels(board.task).image].sum()),
        "subset_rule": dataset.subset_rules.get(subset, ""),
        "truncated": dataset.truncated and board.task == "segm",
        "size_edges": names.size_edges(board.task),
    }


def _heading(query: BoardQuery, name: str, title: str) -> dict[str, str]:
    """A click on the sorted column turns its order round."""
    current = query.sort == name
    return {
        "title": title,
        "sort": f"-{name}" if current and not query.reverse else name,
        "order": ("descending" if query.descending else "ascending") if current else "",
    }


def _size_switch(query: BoardQuery, sizes: str) -> list[tuple[str, str | None]]:
    """Each standard, with the sort that carries a sorted size column over to it."""
    sign, shown = "-" * query.reverse, names.SIZE_STANDARDS[sizes]
    switch: list[tuple[str, str | None]] = []
    for standard, columns in names.SIZE_STANDARDS.items():
        sort = sign + dict(zip(shown, columns, strict=True)).get(query.sort, query.sort)
        switch.append((standard, None if sort == "AP" else sort))
    return switch
