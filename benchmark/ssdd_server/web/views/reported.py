"""Scores that papers print: those that come with the package, and those that staff added."""

from collections import defaultdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ssdd_eval.present.papers import printed_rows
from ssdd_eval.tasks import Task

from ...models import ReportedResult
from ...services import boards
from ...services.search import fold
from ..boards import board_context, task_of


@require_safe
def reported(request: HttpRequest, dataset: str, task: str) -> HttpResponse:
    """One table for each source and split, because only rows of one paper are likely to share a protocol."""
    board = boards.find(boards.visible_boards(request.user), dataset, task)
    built_in = [ReportedResult(**vars(row)) for row in printed_rows(dataset, task)]
    by_paper = defaultdict(list)
    for result in (*built_in, *board.reported.order_by("source", "pk")):
        by_paper[_comparable(result.source), _comparable(result.split)].append(result)
    tables = [_table(task_of(board), results) for results in by_paper.values()]
    context = {**board_context(board), "section": "boards", "tables": tables}
    return render(request, "web/reported.html", context)


def _comparable(text: str) -> str:
    return " ".join(fold(text).split()).rstrip(".")


def _table(task: Task, results: list[ReportedResult]) -> dict[str, Any]:
    stated = {key for result in results for key, value in result.metrics.items() if value is not None}
    return {
        "source": results[0].source,
        "split": results[0].split,
        "url": next((result.url for result in results if result.url), ""),
        "metrics": [metric for key, metric in task.metrics.items() if key in stated],
        "results": results,
    }
