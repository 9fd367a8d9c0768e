"""An entry's predictions on the test images, worst first."""

import math

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ssdd_eval import Report
from ssdd_eval.arrays import Bools
from ssdd_eval.present.overlays import drawing_for
from ssdd_eval.present.worst_images import worst_first

from ...errors import Invalid
from ...services import display
from .. import pictures
from ..boards import task_of
from ..entries import entry_context, scored_entry
from ..request_handling import choice, errors_as_pages, page_number

IMAGES_A_PAGE = 12


@require_safe
@errors_as_pages
def explorer(request: HttpRequest, id: str) -> HttpResponse:
    """The images are in order of their errors at `score`, and are drawn at `lowest`, where the slider is.

    The slider asks for a `part`: the totals at its score, or the predictions that the page does not have.
    """
    entry, evaluation = scored_entry(request, id)
    task = task_of(entry.board)
    drawing, errors = drawing_for(task), {count.key: count for count in task.counts if count.is_error}
    dataset = display.labels(request.user, entry.board, evaluation.version)
    subset = choice(request, "subset", dataset.subsets)
    error = choice(request, "error", ["", *errors])
    part = choice(request, "part", ["", "totals", "lower"])
    report, in_subset = pictures.report_to_draw(request, entry), dataset.subsets[subset]

    default = drawing.default_threshold(report)
    sorted_at = _score(request, "score", report.score_range[0] if default is None else default)
    lowest = _score(request, "lowest", sorted_at)
    if part == "totals":
        return JsonResponse({"evaluation": evaluation.pk, "totals": _totals(report, in_subset, lowest)})

    tallies = report.tallies(sorted_at)
    if error:
        images = worst_first(tallies, [errors[error]], in_subset & (tallies[error] > 0))
    else:
        images = worst_first(tallies, list(errors.values()), in_subset)
    page = Paginator(images, IMAGES_A_PAGE).get_page(page_number(request))
    threshold = None if part == "lower" else lowest
    drawn = pictures.of_predictions(request, entry.board, dataset, page, [(report, threshold)])
    if part == "lower":
        lower = [picture.overlay.prediction_elements(below=lowest) for picture in drawn]
        return JsonResponse({"evaluation": evaluation.pk, "lower": lower})

    totals = _totals(report, in_subset, lowest)
    context = entry_context(request, entry) | {
        "drawing": drawing,
        "subsets": list(dataset.subsets),
        "subset": subset,
        "error": error,
        "totals": [(count, totals[key]) for key, count in errors.items()],
        "page": page,
        "pictures": drawn,
        "slider": _slider(report, lowest) if drawing.has_scores else None,
        "sorted_at": sorted_at,
        "asked_score": request.GET.get("lowest") or request.GET.get("score") or None,
    }
    return render(request, "web/explorer.html", context)


def _totals(report: Report, images: Bools, threshold: float) -> dict[str, int]:
    return {key: int(counts[images].sum()) for key, counts in report.tallies(threshold).items()}


def _slider(report: Report, score: float) -> dict[str, float]:
    """From 0 to 1, and further for logits or percentages. Its ends are whole, as browsers round them."""
    lowest, highest = report.score_range
    low, high = math.floor(min(lowest, score, 0)), math.ceil(max(highest, score, 1))
    return {"low": float(low), "high": float(high), "value": score}


def _score(request: HttpRequest, name: str, default: float) -> float:
    if not (text := request.GET.get(name)):
        return default
    try:
        if math.isfinite(score := float(text)):
            return score
    except ValueError:
        pass
    raise Invalid(f"“{name}” must be a number.")
