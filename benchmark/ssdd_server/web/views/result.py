"""An entry's result page, and its badge."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.text import Truncator
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from ssdd_eval.present import latex
from ssdd_eval.present.charts import interval_axis
from ssdd_eval.present.curves import charts_by_subset
from ssdd_eval.present.notation import LATEX, TEXT
from ssdd_eval.present.overlays import drawing_for
from ssdd_eval.present.tables import Column, display_width, metric_columns
from ssdd_eval.tasks import Task

from ... import policy
from ...models import UNFINISHED, Evaluation, Status, Submission
from ...services import display, entries, leaderboard
from ..boards import citable_title, task_of
from ..entries import entry_context, scored_entry, visible_entry
from ..request_handling import errors_as_pages

BADGE_LONGEST_NAME = 40
BADGE_PADDING = 7
BADGE_LETTER_WIDTH = 6.5  # an estimate: the reader's font is unknown, so the drawing fits the text to it


@require_safe
@errors_as_pages
def result(request: HttpRequest, id: str) -> HttpResponse:
    entry = visible_entry(request, id)
    history = list(entry.evaluations.exclude(UNFINISHED).select_related("version").order_by("-pk"))
    context = entry_context(request, entry) | {
        "history": history,
        "last_scored": next((past for past in history if past.status == Status.SCORED), None),
        "can_download": policy.can_download(request.user, entry),
    }
    if len(history) > 1 and policy.can_see_rescore_error(request.user, entry):
        context["failed_rescore"] = entries.failed_rescore(entry)
    if entry.evaluation and entry.status == Status.SCORED:
        context |= _scores(entry, entry.evaluation)
    return render(request, "web/result.html", context)


@require_safe
@never_cache
def status(request: HttpRequest, id: str) -> JsonResponse:
    return JsonResponse({"done": visible_entry(request, id).status in (Status.SCORED, Status.FAILED)})


@require_safe
@never_cache  # a proxy's copy would outlive unpublishing
@errors_as_pages
def badge(request: HttpRequest, id: str) -> HttpResponse:
    """The entry's score as a small picture for a README."""
    entry, evaluation = scored_entry(request, id)
    metric = entry.board.ranking_metric
    label = f"{Truncator(entry.method).chars(BADGE_LONGEST_NAME)} on {citable_title(entry.board)}"
    value = f"{TEXT.heading(metric)} {TEXT.value(metric, evaluation.ranking_value)}"
    label_width, value_width = (round(BADGE_LETTER_WIDTH * display_width(text)) for text in (label, value))
    split = label_width + 2 * BADGE_PADDING
    context = {
        "label": label,
        "value": value,
        "texts": [(label, BADGE_PADDING, label_width), (value, split + BADGE_PADDING, value_width)],
        "split": split,
        "width": split + value_width + 2 * BADGE_PADDING,
    }
    return HttpResponse(render_to_string("web/badge.svg", context), "image/svg+xml; charset=utf-8")


def _scores(entry: Submission, evaluation: Evaluation) -> dict[str, Any]:
    task, report = task_of(entry.board), evaluation.result.report
    metric, summary = task.ranking_metric, display.summary(evaluation.version)
    context = {
        "report": report,
        "overall": report["subsets"]["all"],
        "axis": interval_axis(metric, (values[metric.interval_key] for values in report["subsets"].values())),
        "truncated": summary.truncated,
        "drawing": drawing_for(task),
        "error_rows": [
            {"subset": name, "ships": summary.subsets[name].ships, "cells": _count_cells(task, counts)}
            for name, counts in report["errors"].items()
        ],
        "charts": charts_by_subset(evaluation.result.curves),
        "latex": _latex_row(entry, report["subsets"]["all"]),
    }
    if (rival := leaderboard.best_rival(entry)) and rival.evaluation:
        differences = leaderboard.differences(evaluation, rival.evaluation, ["all"])
        context |= {"rival": rival, "difference": differences["all"]}
    return context


def _count_cells(task: Task, counts: dict[str, int]) -> list[dict[str, Any]]:
    """Each count, with the start and the width of its part of a stacked bar."""
    total = sum(counts[count.key] for count in task.counts) or 1
    cells, start = [], 0.0
    for count in task.counts:
        number = counts[count.key]
        width = number / total
        cells.append({"count": count, "number": number, "start": f"{start:.2%}", "width": f"{width:.2%}"})
        start += width
    return cells


def _latex_row(entry: Submission, values: dict[str, Any]) -> str:
    task = task_of(entry.board)
    metrics = (task.ranking_metric, *next(iter(task.board_columns.values())))
    method = Column("Method", [latex.escape(entry.method)], is_text=True)
    (row,) = latex.rows([method, *metric_columns(metrics, [values], LATEX)])
    return f"% {citable_title(entry.board)}: {', '.join(metric.key for metric in metrics)}\n{row}"
