from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from ...models import Evaluation, Status, Submission
from ..charts import interval_axis
from .lookups import explained, visible_entry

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
    context = about(request, entry)
    if entry.evaluation and entry.status == Status.SCORED:
        context |= _scores(entry.evaluation)
    return render(request, "web/result.html", context)


@require_safe
@never_cache
def status(request: HttpRequest, id: str) -> JsonResponse:
    return JsonResponse({"done": visible_entry(request, id).status in (Status.SCORED, Status.FAILED)})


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
