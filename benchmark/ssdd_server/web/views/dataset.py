"""A dataset's statistics, its subsets and its images."""

import mimetypes

import numpy as np
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from ssdd_eval import Dataset
from ssdd_eval.present.charts import Chart

from ...models import Board, Image
from ...services import files
from ...services.caching import cached_for_labels
from ...services.datasets import labels
from .. import names, scenes, statistics
from ..labels import describe_subset, label_notices
from .lookups import all_boards, board_per_dataset, boards_of, choice, explained, page_number

IMAGES_A_PAGE = 24
YEAR = 365 * 24 * 3600


@require_safe
def default_dataset(request: HttpRequest) -> HttpResponse:
    boards = all_boards()
    return redirect("dataset", boards[0].dataset.name) if boards else redirect("home")


@require_safe
@explained
def overview(request: HttpRequest, dataset: str) -> HttpResponse:
    board, context = _chosen_board(request, dataset)
    loaded = labels(board.version)
    context |= {
        "splits": [
            (
                name,
                len(split.names),
                len(split.labels[board.task].image) if board.task in split.labels else None,
            )
            for name, split in statistics.splits(loaded).items()
        ],
        "subsets": {name: describe_subset(board, name) for name in loaded.subsets},
        "sizes": _ships_by_size(loaded, board.task),
        "image_charts": _charts(board, "images"),
        "ship_charts": _charts(board, board.task),
    }
    return render(request, "web/dataset.html", context)


@require_safe
@explained
def browse(request: HttpRequest, dataset: str) -> HttpResponse:
    board, context = _chosen_board(request, dataset)
    loaded = labels(board.version)
    subset = choice(request, "subset", loaded.subsets)
    images = np.flatnonzero(loaded.subsets[subset]).tolist()
    page = Paginator(images, IMAGES_A_PAGE).get_page(page_number(request))
    context |= {
        **describe_subset(board, subset),
        "subsets": list(loaded.subsets),
        "subset": subset,
        "page": page,
        "scenes": scenes.labelled(scenes.frames(board, loaded, page), loaded.labels(board.task)),
    }
    return render(request, "web/browse.html", context)


@require_safe
@cache_control(public=True, max_age=YEAR, immutable=True)
def image(request: HttpRequest, dataset: str, sha256: str) -> FileResponse:
    found = Image.objects.filter(dataset__name=dataset, sha256=sha256).first()
    if found is None:
        raise Http404
    return FileResponse(
        files.open_stored(str(found.file)), content_type=mimetypes.guess_type(str(found.file))[0]
    )


def _chosen_board(request: HttpRequest, dataset: str) -> tuple[Board, dict[str, object]]:
    everything = all_boards()
    by_task = {board.task: board for board in boards_of(everything, dataset)}
    board = by_task[choice(request, "task", by_task)]
    return board, {
        "section": "dataset",
        "synthetic": board.dataset.synthetic,
        "board": board,
        "tasks": by_task.values(),
        "datasets": board_per_dataset(everything),
        **label_notices(board),
    }


def _charts(board: Board, topic: str) -> list[Chart]:
    return cached_for_labels(
        board, ("charts", topic), lambda: statistics.charts(labels(board.version), topic)
    )


def _ships_by_size(dataset: Dataset, task: str) -> list[tuple[str, int, int, list[int]]]:
    """A ship exactly on an edge is counted as medium here. Scoring counts it in both sizes, as COCO does."""
    area = dataset.labels(task).area
    return [
        (standard, low, high, np.bincount((area >= low) * 1 + (area > high), minlength=3).tolist())
        for standard, (low, high) in names.size_edges(task).items()
    ]
