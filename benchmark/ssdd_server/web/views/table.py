"""A paper's table and figures, of the rows and entries that were ticked."""

from base64 import b64encode
from collections.abc import Callable
from functools import wraps
from typing import Any

import msgspec
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from ssdd_eval import SSDDError
from ssdd_eval.present.curves import OVERLAPS, has_curves
from ssdd_eval.present.figures import MEDIA_TYPES, preview
from ssdd_eval.present.method_table import Table, make_table
from ssdd_eval.present.methods import labels
from ssdd_eval.present.notation import HTML
from ssdd_eval.present.table_columns import COSTS, MetricColumn, choose_columns, every_column

from ... import policy
from ...errors import Forbidden, Invalid, NotFound, TryLater
from ...models import Board
from ...services import boards, methods, standings
from .. import paper_figures
from ..boards import board_context, citable_title, task_of
from ..exports import CsvWriter, JsonWriter, LatexWriter
from ..menus import menus, option_of_entry, option_of_row
from ..request_handling import View, attachment, choice, errors_as_pages, listed_in
from ..selection import PARAMETERS, BadSelection, Selection, Tick, read_selection

MOST_COLUMNS = 24
# By suffix: a title, the content type, and what writes the file.
FORMATS: dict[str, tuple[str, str, Callable[[Table], str | bytes]]] = {
    "md": ("Markdown", "text/markdown; charset=utf-8", Table.markdown),
    "csv": (CsvWriter.title, CsvWriter.content_type, Table.csv),
    "tex": (LatexWriter.title, LatexWriter.content_type, Table.latex),
    "json": (JsonWriter.title, JsonWriter.content_type, lambda table: msgspec.json.encode(table.to_dict())),
}
# The parameters that each tab's form sets. It passes those of the others on.
OPTIONS = {
    "table": {"columns", "against"},
    "curves": {"subsets", "iou", "width", "zoom"},
    "drawing": {"subset", "images", "pick", "count", "width", "zoom"},
}
SHOWN_AS = {"curves": ("svg", MEDIA_TYPES["svg"]), "drawing": (preview.FORMAT, "image/jpeg")}
SHOWN_PIXELS_AN_INCH = 150


def of_selection(view: View) -> View:
    """Gives the view what is ticked. With nothing ticked, or a bad selection, it answers in its place."""

    @require_safe
    @never_cache  # a proxy's copy would outlive unpublishing
    @errors_as_pages
    @wraps(view)
    def wrapper(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            selection = read_selection(request)
        except BadSelection as error:
            ways_out = {title: _address(request, ticks) for title, ticks in error.ways_out.items() if ticks}
            context = {"reason": str(error), "status": error.status, "ways_out": ways_out}
            return render(request, "web/table/bad_selection.html", context, status=error.status)
        return view(request, selection, **kwargs) if selection else _start_page(request)

    return wrapper


@of_selection
def table(request: HttpRequest, selection: Selection) -> HttpResponse:
    task, subsets = task_of(selection.board), selection.subsets
    columns = every_column(task, subsets)
    context = {
        "costs": [
            (key, " ".join(cost.title if cost.measured_as else ("Stated", *cost.title)))
            for key, cost in COSTS.items()
        ],
        "column_grid": {
            subset: [
                one for one in columns.values() if isinstance(one, MetricColumn) and one.subset == subset
            ]
            for subset in subsets
        },
        "chosen_columns": listed_in(request, "columns"),
        "rivals": list(zip(selection.methods, labels(selection.methods), strict=True)),
        "against": selection.index_of(request.GET.get("against", "")),
        "formats": {suffix: title for suffix, (title, _, _) in FORMATS.items()},
    }

    def contents() -> dict[str, Any]:
        made = _table(request, selection)
        written = made.written(HTML)
        return {
            "table": made,
            "headings": written.headings,
            "rows": list(zip(made.rows, written.rows, strict=True)),
            "notes": made.notes(HTML),
            "warnings": made.warnings,
            "chosen_columns": [column.key for column in made.columns],
        }

    return _page(request, selection, "table", context, contents)


@of_selection
def export(request: HttpRequest, selection: Selection, format: str) -> HttpResponse:
    if format not in FORMATS:
        raise Http404
    _, content_type, write = FORMATS[format]
    return attachment(write(_table(request, selection)), content_type, _file_name(selection, "table", format))


@of_selection
def figure_page(request: HttpRequest, selection: Selection, figure: str) -> HttpResponse:
    """The figure is a part of the page, so that a refusal or a wait is said in words."""
    if figure not in paper_figures.FIGURES:
        raise Http404
    context = {
        "subsets": selection.subsets,
        "overlaps": OVERLAPS,
        "chosen_subsets": listed_in(request, "subsets") or ["all"],
        "chosen_overlaps": listed_in(request, "iou") or list(OVERLAPS)[:1],
        "images": ", ".join(listed_in(request, "images")),
        "formats": MEDIA_TYPES,
    }

    def contents() -> dict[str, Any]:
        format, media_type = SHOWN_AS[figure]
        file = paper_figures.FIGURES[figure](request, selection, format)
        inches = paper_figures.WIDTHS[choice(request, "width", paper_figures.WIDTHS)]
        return {
            "source": f"data:{media_type};base64,{b64encode(file.data).decode()}",
            "pixels": round(SHOWN_PIXELS_AN_INCH * inches),
            "caption": file.caption,
            "warnings": file.warnings,
        }

    return _page(request, selection, figure, context, contents)


@of_selection
def figure_download(request: HttpRequest, selection: Selection, figure: str, format: str) -> HttpResponse:
    if figure not in paper_figures.FIGURES or format not in MEDIA_TYPES:
        raise Http404
    file = paper_figures.FIGURES[figure](request, selection, format)
    return attachment(file.data, MEDIA_TYPES[format], _file_name(selection, figure, format))


def _table(request: HttpRequest, selection: Selection) -> Table:
    task, chosen = task_of(selection.board), selection.methods
    columns = choose_columns(task, selection.subsets, listed_in(request, "columns"), chosen)
    if len(columns) > MOST_COLUMNS:
        raise Invalid(f"{len(columns)} columns are chosen, and a table takes at most {MOST_COLUMNS}.")
    # The form may still name a row that was unticked with it. The table then has no differences.
    against = selection.index_of(request.GET.get("against", ""))
    if against is not None and len(chosen) > 1:
        tested = [(one.subset, one.metric.key) for one in columns if isinstance(one, MetricColumn)]
        chosen = methods.methods(request.user, selection.entries, tested)
    keys = [column.key for column in columns]
    return make_table(task, chosen, keys, against, title=citable_title(selection.board))


def _page(
    request: HttpRequest,
    selection: Selection,
    tab: str,
    context: dict[str, Any],
    contents: Callable[[], dict[str, Any]],
) -> HttpResponse:
    """If its contents are refused, the page keeps its form, so that the choice can be corrected."""
    try:
        context |= contents()
    except Forbidden, NotFound, TryLater:
        raise
    except SSDDError as error:
        context["refusal"] = str(error)
    passed_on = sorted(set().union(*OPTIONS.values()) - OPTIONS[tab])
    context |= _picker(request, selection.board, selection.ticks) | {
        "tab": tab,
        "entry_ids": {entry.pk for entry in selection.entries},
        "has_curves": has_curves(selection.methods),
        "can_see_labels": policy.can_see_labels(request.user, selection.board),
        "has_hidden_entries": selection.has_hidden_entries(),
        "passed_on": [(name, value) for name in passed_on for value in request.GET.getlist(name)],
    }
    return render(request, f"web/table/{tab}.html", context, status=400 if "refusal" in context else 200)


def _start_page(request: HttpRequest) -> HttpResponse:
    visible = boards.of_dataset(boards.visible_boards(request.user), request.GET.get("dataset"))
    if not visible:
        return redirect("home")
    by_task = {board.task: board for board in visible}
    context = _picker(request, by_task[choice(request, "task", by_task)], []) | {"boards": visible}
    return render(request, "web/table/start.html", context)


def _picker(request: HttpRequest, board: Board, ticks: list[Tick]) -> dict[str, Any]:
    """What is ticked, and what else can be."""
    rows = standings.rows_of([tick.entry for tick in ticks if tick.parameter == "row"])
    ticked = [
        option_of_row(board, rows[entry.pk], entry.pk)
        if entry.pk in rows and name == "row"
        else option_of_entry(entry)
        for name, entry in ticks
    ]
    taken = {(option.parameter, option.id) for option in ticked} | {("row", row.id) for row in rows.values()}
    offered = {
        title: [option for option in options if (option.parameter, option.id) not in taken]
        for title, options in menus(request, board).items()
    }
    return {**board_context(board), "section": "compare", "ticked": ticked, "menus": offered}


def _address(request: HttpRequest, ticks: list[Tick]) -> str:
    """The same one, with other ticks."""
    query = request.GET.copy()
    for name in PARAMETERS:
        query.setlist(name, [tick.entry.pk for tick in ticks if tick.parameter == name])
    return f"{request.path}?{query.urlencode()}"


def _file_name(selection: Selection, what: str, suffix: str) -> str:
    return f"{selection.board.dataset.name}-{selection.board.task}-{what}.{suffix}"
