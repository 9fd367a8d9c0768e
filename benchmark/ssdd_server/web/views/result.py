from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from ssdd_eval.present.charts import interval_axis
from ssdd_eval.present.curves import OVERLAPS, curve_chart

from ...models import Evaluation, Score, Status, Submission
from ...models.evaluations import UNFINISHED
from ...services.datasets import labels
from ...services.leaderboard import BoardQuery, read_board
from .. import badge, latex, names, scenes
from ..differences import difference
from .lookups import explained, scored_entry, visible_entry

METRIC_GROUPS = {
    "By overlap": ("AP50", "AP75", "AP50_voc07"),
    "COCO sizes": ("APS", "APM", "APL"),
    "SSDD sizes": ("APS_ssdd", "APM_ssdd", "APL_ssdd"),
}
RECALL_GROUPS = {
    "By detections an image": ("AR1", "AR10", "AR100"),
    "COCO sizes": ("ARS", "ARM", "ARL"),
    "At the best F1": ("precision", "recall", "F1"),
}
CURVE_STYLES = {"0.50": "first", "0.75": "second", "mean": "third dashed"}


def about(request: HttpRequest, entry: Submission) -> dict[str, Any]:
    """What the heading of each of an entry's pages needs."""
    return {
        "entry": entry,
        "board": entry.board,
        "synthetic": entry.board.dataset.synthetic,
        "mine": entry.owner_id == request.user.pk,
    }


@require_safe
@explained
def result(request: HttpRequest, id: str) -> HttpResponse:
    entry = visible_entry(request, id)
    context = about(request, entry) | _history(entry)
    if (evaluation := entry.evaluation) and entry.status == Status.SCORED:
        context |= {
            **_scores(evaluation),
            **_standing(entry, evaluation),
            "truncated": entry.board.task == "segm" and labels(evaluation.version).truncated,
            "outcomes": scenes.OUTCOMES,
            "error_rows": _error_rows(evaluation),
            "charts": [
                curve_chart(
                    names.subset_title(subset),
                    [(OVERLAPS[key], CURVE_STYLES[key], curve) for key, curve in curves.items()],
                )
                for subset, curves in evaluation.result.curves.items()
                if curves
            ],
            "latex": _latex(entry, evaluation),
        }
    return render(request, "web/result.html", context)


@require_safe
@never_cache
def status(request: HttpRequest, id: str) -> JsonResponse:
    return JsonResponse({"done": visible_entry(request, id).status in (Status.SCORED, Status.FAILED)})


@require_safe
@never_cache  # a proxy's copy would outlive unpublishing
@explained
def entry_badge(request: HttpRequest, id: str) -> HttpResponse:
    entry, _ = scored_entry(request, id)
    return HttpResponse(badge.draw(entry), "image/svg+xml; charset=utf-8")


def _history(entry: Submission) -> dict[str, Any]:
    """Every finished scoring, newest first. A failed one hides none of those before it."""
    history = list(entry.evaluations.exclude(UNFINISHED).select_related("version").order_by("-pk"))
    rescore_failed = len(history) > 1 and history[0].status == Status.FAILED
    return {
        "history": history,
        "failed_rescore": history[0] if rescore_failed else None,
        "last_scored": next((past for past in history if past.status == Status.SCORED), None),
    }


def _scores(evaluation: Evaluation) -> dict[str, Any]:
    report = evaluation.result.report
    subsets = report["subsets"]

    def table(groups: Mapping[str, tuple[str, ...]]) -> dict[str, Any]:
        columns = [name for group in groups.values() for name in group]
        rows = [(subset, values, [values[name] for name in columns]) for subset, values in subsets.items()]
        return {"groups": groups, "columns": columns, "rows": rows}

    return {
        "report": report,
        "overall": subsets["all"],
        "axis": interval_axis(values["AP_ci"] for values in subsets.values()),
        "precision_table": table(METRIC_GROUPS),
        "recall_table": table(RECALL_GROUPS),
    }


def _standing(entry: Submission, evaluation: Evaluation) -> dict[str, Any]:
    """The entry against the best public row but its own."""
    best = read_board(entry.board, BoardQuery(), page_size=2).rows
    rival = next((row for row in best if row.id != entry.pk), None)
    if rival is None or evaluation.version_id != entry.board.version_id:
        return {}
    rows = Score.objects.on_board(entry.board, "all").select_related("evaluation__result")
    score = rows.filter(submission=rival.id).first()
    return {"rival": rival, "difference": difference(evaluation, score.evaluation, "all")} if score else {}


def _error_rows(evaluation: Evaluation) -> list[dict[str, Any]]:
    """Each subset's counts, with where each error's part of a stacked bar starts and how wide it is."""
    rows = []
    for subset, counts in evaluation.result.report["errors"].items():
        total, start, cells = sum(counts[tally] for tally in scenes.OUTCOMES) or 1, 0, []
        for tally, (kind, _) in scenes.OUTCOMES.items():
            place = {"start": f"{start / total:.2%}", "width": f"{counts[tally] / total:.2%}"}
            cells.append({"tally": tally, "kind": kind, "count": counts[tally], **place})
            start += counts[tally]
        rows.append({"subset": subset, "ships": counts["found"] + counts["missed"], "cells": cells})
    return rows


def _latex(entry: Submission, evaluation: Evaluation) -> str:
    metrics = ("AP", *names.board_metrics(entry.board.task, "coco"))
    overall = evaluation.result.report["subsets"]["all"]
    cells = [latex.escape(entry.method), *(latex.number(overall[name]) for name in metrics)]
    return f"% {names.citable_title(entry.board)}: {', '.join(metrics)}\n{latex.row(cells)}"
