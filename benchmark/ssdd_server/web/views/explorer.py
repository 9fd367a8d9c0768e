"""An entry's detections on the test images, worst first."""

import math

import numpy as np
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ssdd_eval import Report
from ssdd_eval.arrays import Bools

from ...errors import Invalid
from ...services.datasets import labels
from .. import scenes
from .lookups import choice, explained, page_number, scored_entry
from .result import about

IMAGES_A_PAGE = 12


@require_safe
@explained
def explorer(request: HttpRequest, id: str) -> HttpResponse:
    """The images are in order of their errors at `score`, and are drawn at `lowest`, where the slider is.

    The slider asks for a `part`: the totals at its score, or the detections that the page does not have.
    """
    entry, evaluation = scored_entry(request, id)
    dataset = labels(evaluation.version)
    subset = choice(request, "subset", dataset.subsets)
    error = choice(request, "error", ["", *scenes.ERRORS])
    part = choice(request, "part", ["", "totals", "lower"])
    report, chosen = scenes.report_of(evaluation), dataset.subsets[subset]
    best = report.subsets[subset]["F1_threshold"]
    sorted_at = _score(request, "score", report.score_range[0] if best is None else best)
    lowest = _score(request, "lowest", sorted_at)
    if part == "totals":
        return JsonResponse({"evaluation": evaluation.pk, "totals": _totals(report, chosen, lowest)})

    page = Paginator(_worst_first(report, chosen, error, sorted_at), IMAGES_A_PAGE).get_page(
        page_number(request)
    )
    drawn_from = -math.inf if part == "lower" else lowest
    wanted = [scenes.Judged(frame, report, drawn_from) for frame in scenes.frames(entry.board, dataset, page)]
    drawn = scenes.judged(wanted, dataset.labels(entry.board.task))
    if part == "lower":
        lower = [_elements_below(scene, lowest) for scene in drawn]
        return JsonResponse({"evaluation": evaluation.pk, "lower": lower})

    totals = _totals(report, chosen, lowest)
    context = about(request, entry) | {
        "subsets": list(dataset.subsets),
        "subset": subset,
        "error": error,
        "errors": [(kind, title, totals[kind]) for kind, (_, title) in scenes.ERRORS.items()],
        "sorted_at": sorted_at,
        "asked_score": request.GET.get("lowest") or request.GET.get("score") or None,
        "slider": _slider(report, lowest),
        "page": page,
        "scenes": drawn,
    }
    return render(request, "web/explorer.html", context)


def _totals(report: Report, chosen: Bools, score: float) -> dict[str, int]:
    tallies = report.tallies(score)
    return {kind: int(tallies[kind][chosen].sum()) for kind in scenes.ERRORS}


def _worst_first(report: Report, chosen: Bools, error: str, score: float) -> list[int]:
    """The subset's images, or only those of them that have this kind of error."""
    tallies = report.tallies(score)
    errors = tallies[error] if error else np.sum([tallies[kind] for kind in scenes.ERRORS], axis=0)
    images = np.flatnonzero(chosen & (errors > 0) if error else chosen)
    return images[np.argsort(-errors[images], kind="stable")].tolist()


def _elements_below(scene: scenes.Scene, score: float) -> str:
    worst_first = reversed(scene.detections)
    return scenes.elements(shape for shape in worst_first if shape.score is not None and shape.score < score)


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
