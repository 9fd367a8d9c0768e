"""A dataset's statistics, its subsets and its images."""

import mimetypes
from functools import partial
from typing import Any

import numpy as np
from django.contrib.auth.models import AnonymousUser
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.cache import patch_cache_control
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from ssdd_eval.present.charts import Chart
from ssdd_eval.present.dataset_charts import image_charts, ship_charts, ships_by_size, splits

from ... import policy
from ...models import Board
from ...services import boards, display
from .. import pictures
from ..boards import board_context, board_per_dataset, label_notices, task_of
from ..request_handling import attachment, choice, errors_as_pages, page_number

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
    task, summary = task_of(board), display.summary_for(request.user, board)
    known, kind = display.known_to(request.user, board), task.label_kind
    made_once = partial(display.made_from_known, request.user, board)
    context |= {
        "splits": [
            (title, len(split.names), len(split.labels[kind].image) if kind in split.labels else 0)
            for title, split in splits(known).items()
        ],
        "subsets": summary.subsets,
        "sizes": [
            (standard, edges, ships_by_size(task.labels(known).area, edges))
            for standard, edges in summary.size_edges.items()
        ],
        "image_charts": made_once(("image charts",), lambda labels: _as_html(image_charts(labels))),
        "ship_charts": made_once(("ship charts", kind), lambda labels: _as_html(ship_charts(labels, kind))),
    }
    return render(request, "web/dataset.html", context)


@require_safe
@errors_as_pages
def browse(request: HttpRequest, dataset: str) -> HttpResponse:
    """With hidden labels it shows the bare images, of both of a challenge's parts."""
    board, context = _chosen_board(request, dataset)
    if context["can_browse"]:
        known = display.known_to(request.user, board)
        subset = choice(request, "subset", known.subsets)
        images = np.flatnonzero(known.subsets[subset]).tolist()
        page = Paginator(images, IMAGES_A_PAGE).get_page(page_number(request))
        context |= {
            "subsets": list(known.subsets),
            "subset": subset,
            "summary": display.summary_for(request.user, board).subsets[subset],
            "page": page,
            "pictures": pictures.of_labels(request, board, known, page),
        }
    return render(request, "web/browse.html", context)


@require_safe
def image(request: HttpRequest, dataset: str, sha256: str) -> FileResponse:
    found = display.find_dataset(request.user, dataset)
    file = display.open_image(request.user, found, sha256)
    response = FileResponse(file, content_type=mimetypes.guess_type(file.name or "")[0])
    # A proxy must not hand a secret image that staff asked for to the next visitor.
    who = "public" if policy.can_see_images(AnonymousUser(), found) else "private"
    patch_cache_control(response, max_age=YEAR, immutable=True, **{who: True})
    return response


@require_safe
@never_cache
@errors_as_pages
def download(request: HttpRequest, dataset: str) -> FileResponse:
    file = display.open_download(request.user, display.find_dataset(request.user, dataset))
    return FileResponse(file, as_attachment=True, filename=f"{dataset}.zip")


@require_safe
@never_cache
@errors_as_pages
def published_labels(request: HttpRequest, dataset: str, task: str) -> HttpResponse:
    board = boards.find(boards.visible_boards(request.user), dataset, task)
    labels = display.labels_as_coco(request.user, board)
    return attachment(labels, "application/json", f"{dataset}-{task}-test.json")


def _as_html(charts: list[Chart]) -> str:
    return render_to_string("web/parts/charts.html", {"charts": charts})


def _chosen_board(request: HttpRequest, dataset: str) -> tuple[Board, dict[str, Any]]:
    """The board, and what dataset_frame.html needs."""
    visible = boards.visible_boards(request.user)
    by_task = {board.task: board for board in boards.of_dataset(visible, dataset)}
    board = by_task[choice(request, "task", by_task)]
    user = request.user
    can_see_labels, can_download = (
        policy.can_see_labels(user, board),
        display.can_download(user, board.dataset),
    )
    return board, {
        **board_context(board),
        **label_notices(board),
        "section": "dataset",
        "boards": by_task.values(),
        "datasets": board_per_dataset(visible),
        "can_see_labels": can_see_labels,
        "can_get_labels": policy.can_get_labels(user, board),
        "can_download": can_download,
        "has_training_split": bool(display.known_to(user, board).train.names),
        "download_size": display.download_size(board.dataset),
        "can_browse": can_see_labels or (can_download and policy.can_see_images(user, board.dataset)),
    }
