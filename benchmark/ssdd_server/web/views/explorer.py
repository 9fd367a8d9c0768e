"""An entry's detections on the test images, worst first."""

import math

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ssdd_eval import Report

from ...errors import Invalid
from ...services.datasets import labels
from .. import scenes
from .lookups import choice, explained, page_number, scored_entry
from .result import about

IMAGES_A_PAGE = 12


@require_safe
@explained
def explorer(request: HttpRequest, id: str) -> HttpResponse:
    entry, evaluation = scored_entry(request, id)
    dataset, report = labels(evaluation.version), scenes.report_of(evaluation)
    subset = choice(request, "subset", dataset.subsets)
    error = choice(request, "error", ["", *scenes.ERRORS])
    best = report.subsets[subset]["F1_threshold"]
    threshold = _threshold(request, -math.inf if best is None else best)

    tallies = report.image_errors(threshold)
    names = scenes.names_in(dataset, subset)
    counted = [error] if error else list(scenes.ERRORS)
    badness = {name: sum(tallies[name][kind] for kind in counted) for name in names}
    worst_first = sorted((name for name in names if badness[name] or not error), key=lambda n: -badness[n])
    page = Paginator(worst_first, IMAGES_A_PAGE).get_page(page_number(request))

    # The slider asks for the same images with every detection on them.
    lowest = -math.inf if choice(request, "drawn", ["", "all"]) else threshold
    context = about(request, entry) | {
        "subsets": list(dataset.subsets),
        "subset": subset,
        "error": error,
        "errors": [
            (kind, title, sum(tallies[name][kind] for name in names))
            for kind, (_, title) in scenes.ERRORS.items()
        ],
        "slider": _slider(report, threshold),
        "page": page,
        "scenes": [
            scenes.judged(frame, report, lowest) for frame in scenes.frames(entry.board, dataset, page)
        ],
    }
    return render(request, "web/explorer.html", context)


def _slider(report: Report, threshold: float) -> dict[str, float]:
    """From 0 to 1, and further for a file of logits or percentages."""
    lowest, highest = report.score_range
    low, high = min(lowest, 0.0), max(highest, 1.0)
    return {"low": low, "high": high, "value": min(max(threshold, low), high)}


def _threshold(request: HttpRequest, default: float) -> float:
    if not (text := request.GET.get("score")):
        return default
    try:
        if math.isfinite(score := float(text)):
            return score
    except ValueError:
        pass
    raise Invalid("“score” must be a number.")
