"""An entry's result page, and its badge."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string
from django.utils.text import Truncator
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from ssdd_eval.present.board_table import entry_row
from ssdd_eval.present.charts import interval_axis
from ssdd_eval.present.curves import charts_by_subset
from ssdd_eval.present.notation import TEXT, subset_title
from ssdd_eval.present.overlays import drawing_for
from ssdd_eval.present.tables import display_width
from ssdd_eval.protocol import PROTOCOL_VERSION
from ssdd_eval.tasks import Task

from ... import policy
from ...errors import NotFound
from ...models import UNFINISHED, Evaluation, Status, Submission
from ...services import display, entries, model_status, standings
from ...services.row_reading import Row
from ..boards import citable_title, task_of
from ..entries import entry_context, scored_entry, visible_entry
from ..request_handling import errors_as_pages, page_number, whole_number

RUNS_A_PAGE, MOST_REPEATS_NAMED = 20, 3
BADGE_LONGEST_NAME = 40
BADGE_PADDING = 7
BADGE_LETTER_WIDTH = 6.5  # an estimate: the reader's font is unknown, so the drawing fits the text to it


@require_safe
@errors_as_pages
def result(request: HttpRequest, id: str) -> HttpResponse:
    entry = visible_entry(request, id)
    history = list(entry.evaluations.exclude(UNFINISHED).select_related("version").order_by("-pk"))
    scored = [past for past in history if past.status == Status.SCORED]
    context = entry_context(request, entry) | {
        "history": history,
        "last_scored": next(iter(scored), None),
        "can_download": policy.can_download(request.user, entry),
        "can_download_model": policy.can_download_model(request.user, entry),
        "progress": _progress(entry),
        "can_see_source": entry.source_id
        and policy.visible_entries(request.user).filter(pk=entry.source_id).exists(),
    }
    if len(history) > 1 and policy.can_see_rescore_error(request.user, entry):
        context["failed_rescore"] = entries.failed_rescore(entry)
    if former := _former_score(request, entry, scored):
        context |= _scores(request, entry, former) | {"is_former": True}
    elif entry.evaluation and entry.status == Status.SCORED:
        context |= _scores(request, entry, entry.evaluation) | _method(request, entry, entry.evaluation)
    return render(request, "web/result.html", context)


@require_safe
@never_cache
def status(request: HttpRequest, id: str) -> JsonResponse:
    entry = visible_entry(request, id)
    return JsonResponse({"done": entry.status in (Status.SCORED, Status.FAILED), **_progress(entry)})


@require_safe
@never_cache  # a proxy's copy would outlive unpublishing
@errors_as_pages
def badge(request: HttpRequest, id: str) -> HttpResponse:
    """A small picture for a README: the entry's row on the board, or its own score if it is in none."""
    entry, evaluation = scored_entry(request, id)
    metric = entry.board.ranking_metric
    label = f"{Truncator(entry.method).chars(BADGE_LONGEST_NAME)} on {citable_title(entry.board)}"
    value = f"{TEXT.heading(metric)} {TEXT.value(metric, evaluation.ranking_value)}"
    if (row := standings.rows_of([entry]).get(entry.pk)) and row.runs > 1:
        mean = TEXT.mean(metric, row.ranking_value, row.sd[metric.key])
        value = f"{TEXT.heading(metric)} {mean} ({row.runs} runs)"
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


def _progress(entry: Submission) -> dict[str, Any]:
    """How far the run of its model has come, if it waits for one."""
    if (progress := model_status.progress(entry)) is None:
        return {}
    if progress.stage == "scoring":
        return {"text": "The model has run, and its predictions are being scored.", "share": 1}
    if progress.stage == "running":
        text = f"The model has run on {progress.done:,} of {progress.total:,} images."
        return {"text": text, "share": progress.done / (progress.total or 1)}
    queue = f"behind {progress.ahead} other{pluralize(progress.ahead)}" if progress.ahead else "and is next"
    return {"text": f"The model is in the queue, {queue}.", "share": 0}


def _former_score(request: HttpRequest, entry: Submission, scored: list[Evaluation]) -> Evaluation | None:
    """The line of the history that `version` asks for, unless it is the one that the page shows anyway."""
    if not (number := whole_number(request, "version")):
        return None
    asked = next((past for past in scored if past.version.number == number), None)
    if asked is None:
        raise NotFound("The entry has no score on that version.")
    return None if asked == entry.evaluation else asked


def _scores(request: HttpRequest, entry: Submission, evaluation: Evaluation) -> dict[str, Any]:
    user, board, task = request.user, entry.board, task_of(entry.board)
    report, summary = (
        display.scores(user, board, evaluation),
        display.summary_for(user, board, evaluation.version),
    )
    metric = task.ranking_metric
    return {
        "evaluation": evaluation,
        "has_old_protocol": evaluation.version.protocol != PROTOCOL_VERSION,
        "report": report,
        "overall": report["subsets"]["all"],
        "axis": interval_axis(metric, (values[metric.interval_key] for values in report["subsets"].values())),
        "too_small": [
            subset_title(name)
            for name, values in report["subsets"].items()
            if values[metric.key] is not None and not values[metric.interval_key]
        ],
        "truncated": summary.truncated,
        "drawing": drawing_for(task),
        "error_rows": [
            {"subset": name, "ships": summary.subsets[name].ships, "cells": _count_cells(task, counts)}
            for name, counts in report["errors"].items()
        ],
        "charts": charts_by_subset(report["curves"]),
    }


def _method(request: HttpRequest, entry: Submission, evaluation: Evaluation) -> dict[str, Any]:
    """The entry among its method's runs, and among the other methods."""
    visible = policy.visible_entries(request.user).filter(board=entry.board)
    siblings = visible.filter(owner=entry.owner_id, method=entry.method).order_by("-created_at")
    paginator = Paginator(siblings.select_related("evaluation", "model_run"), RUNS_A_PAGE)
    runs = paginator.get_page(page_number(request))
    others = [run for run in runs if run != entry] if paginator.count > 1 else []
    rows, standing = standings.on_board(entry, others)
    row = rows.get(entry.pk)
    return {
        "row": row,
        "runs": runs,
        "on_board": rows,
        "method_row": next(iter(rows.values()), None),
        "runs_to_table": others and [run.pk for run in runs if run.status == Status.SCORED],
        "repeats": _repeats(visible, evaluation),
        "standing": standing,
        "has_single_run": standing and min(row.runs if row else 1, standing.rival.runs) == 1,
        "latex": _latex_row(entry, evaluation, row),
    }


def _repeats(visible: QuerySet[Submission], evaluation: Evaluation) -> list[Submission]:
    """Other entries with the same predictions. In one query, SQLite would go through the whole board."""
    same = Evaluation.objects.filter(digest=evaluation.digest).exclude(submission=evaluation.submission_id)
    if not (evaluation.digest and same.exists()):
        return []
    repeats = visible.filter(evaluation__in=same).select_related("owner")
    return list(repeats.order_by("created_at")[:MOST_REPEATS_NAMED])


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


def _latex_row(entry: Submission, evaluation: Evaluation, row: Row | None) -> str:
    task, title = task_of(entry.board), citable_title(entry.board)
    metrics = (task.ranking_metric, *next(iter(task.board_columns.values())))
    if row and row.runs > 1:
        return entry_row(f"{title}, mean of {row.runs} runs", entry.method, metrics, row.metrics, row.sd)
    return entry_row(title, entry.method, metrics, evaluation.result.report["subsets"]["all"])
