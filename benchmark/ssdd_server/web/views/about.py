"""The pages about the whole benchmark: the home page and the rules."""

from collections import defaultdict
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ssdd_eval import protocol
from ssdd_eval.datasets.subsets import RULES
from ssdd_eval.metrics import Count, Metric
from ssdd_eval.present.notation import subset_title
from ssdd_eval.present.overlays import drawing_for
from ssdd_eval.present.papers import WHY_NUMBERS_DIFFER
from ssdd_eval.reading.limits import MAX_BYTES
from ssdd_eval.tasks import TASKS, Task

from ...models import Board
from ...services import boards, display
from ...services.leaderboard import BoardQuery, read_board
from ..boards import board_per_dataset, task_of, tasks_in_words

TOP_ROWS = 5


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    visible = boards.visible_boards(request.user)
    shown = boards.of_dataset(visible, None)
    context: dict[str, Any] = {
        "tops": [(board, read_board(board, BoardQuery(), page_size=TOP_ROWS)) for board in shown],
        "other_datasets": board_per_dataset(visible)[1:],
    }
    if shown:
        context["synthetic"] = shown[0].dataset.synthetic
        context["images"] = display.summary(shown[0].version).subsets["all"].images
    return render(request, "web/home.html", context)


@require_safe
def rules(request: HttpRequest) -> HttpResponse:
    alike: dict[tuple[Count, ...], list[Task]] = defaultdict(list)
    for task in TASKS.values():
        alike[task.counts].append(task)
    context = {
        "section": "rules",
        "protocol": protocol,
        "tasks": TASKS.values(),
        "families": [_family(tasks) for tasks in alike.values()],
        "subsets": {subset_title(name): rule for name, rule in RULES.items()},
        "size_edges": _size_edges(boards.of_dataset(boards.visible_boards(request.user), None)),
        "why_numbers_differ": WHY_NUMBERS_DIFFER,
        "quota": settings.SSDD_DAILY_QUOTA,
        "max_bytes": MAX_BYTES,
    }
    return render(request, "web/rules.html", context)


def _size_edges(shown: list[Board]) -> list[tuple[str, tuple[float, float], str]]:
    """Each standard's edges, with the tasks that have them."""
    tasks = defaultdict(list)
    for board in shown:
        for standard, edges in display.summary(board.version).size_edges.items():
            tasks[standard, edges].append(task_of(board))
    return [(standard, edges, tasks_in_words(own)) for (standard, edges), own in tasks.items()]


def _family(tasks: list[Task]) -> dict[str, Any]:
    """Tasks that count the same things are explained together."""
    # Two standards of ship sizes give different metrics the same name, which is listed once.
    by_meaning: dict[str, dict[tuple[str, str], Metric]] = defaultdict(dict)
    for task in tasks:
        for metric in task.metrics.values():
            having_it = [other for other in tasks if metric.key in other.metrics]
            only = "" if having_it == tasks else f" It is given only for {tasks_in_words(having_it)}."
            by_meaning[metric.meaning + only][metric.symbol, metric.subscript] = metric
    return {
        "title": tasks_in_words(tasks),
        "ranking_metric": tasks[0].ranking_metric,
        "meanings": [(list(metrics.values()), meaning) for meaning, metrics in by_meaning.items()],
        "counts": tasks[0].counts,
        "counting": drawing_for(tasks[0]).counting,
    }
