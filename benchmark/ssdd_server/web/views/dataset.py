"""A dataset's statistics, its subsets and its images."""

import mimetypes
from functools import partial
from typing import Any

import numpy as np
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from ssdd_eval.present.charts import Chart
from ssdd_eval.present.dataset_charts import image_charts, ship_charts, ships_by_size, splits

from ...models import Board
from ...services import boards, display
from .. import pictures
from ..boards import board_context, board_per_dataset, label_notices, task_of
from ..request_handling import choice, errors_as_pages, page_number

IMAGES_A_PAGE = 24
YEAR = 365 * 24 * 3600


@require_safe
def default_dataset(request: HttpRequest) -> HttpResponse:
    visible = boards.visible_boards(request.user)
    return redirect("dataset", visible[0].dataset.name) if visible else redirect("home")


@require_safe
@errors_as_pages
def overview(request: HttpRequest, dataset: str) -> HttpResponse:
    board, context = _chosen_board(request, dataset)
    task, summary = task_of(board), display.summary(board.version)
    loaded, kind = display.labels(request.user, board), task.label_kind
    made_once = partial(display.made_from_labels, request.user, board)
    context |= {
        "splits": [
            (title, len(split.names), len(split.labels[kind].image) if kind in split.labels else None)
            for title, split in splits(loaded).items()
        ],
        "subsets": summary.subsets,
        "sizes": [
            (standard, edges, ships_by_size(task.labels(loaded).area, edges))
            for standard, edges in summary.size_edges.items()
        ],
        "image_charts": made_once(("image charts",), lambda labels: _as_html(image_charts(labels))),
        "ship_charts": made_once(("ship charts", kind), lambda labels: _as_html(ship_charts(labels, kind))),
    }
    return render(request, "web/dataset.html", context)


@require_safe
@errors_as_pages
def browse(request: HttpRequest, dataset: str) -> HttpResponse:
    board, context = _chosen_board(request, dataset)
    loaded = display.labels(request.user, board)
    subset = choice(request, "subset", loaded.subsets)
    images = np.flatnonzero(loaded.subsets[subset]).tolist()
    page = Paginator(images, IMAGES_A_PAGE).get_page(page_number(request))
    context |= {
        "subsets": list(loaded.subsets),
        "subset": subset,
        "summary": display.summary(board.version).subsets[subset],
        "page": page,
        "pictures": pictures.of_labels(request, board, loaded, page),
    }
    return render(request, "web/browse.html", context)


@require_safe
@cache_control(public=True, max_age=YEAR, immutable=True)
def image(request: HttpRequest, dataset: str, sha256: str) -> FileResponse:
    file = display.open_image(request.user, dataset, sha256)
    return FileResponse(file, content_type=mimetypes.guess_type(file.name or "")[0])


def _as_html(charts: list[Chart]) -> str:
    return render_to_string("web/parts/charts.html", {"charts": charts})


def _chosen_board(request: HttpRequest, dataset: str) -> tuple[Board, dict[str, Any]]:
    """The board, and what dataset_frame.html needs."""
    visible = boards.visible_boards(request.user)
    by_task = {board.task: board for board in boards.of_dataset(visible, dataset)}
    board = by_task[choice(request, "task", by_task)]
    return board, {
        **board_context(board),
        **label_notices(board),
        "section": "dataset",
        "boards": by_task.values(),
        "datasets": board_per_dataset(visible),
    }
