"""The pages about the whole benchmark: the home page and the rules."""

from collections import defaultdict
from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from ssdd_eval import protocol
from ssdd_eval.datasets.subsets import RULES
from ssdd_eval.metrics import Count, Metric
from ssdd_eval.present.notation import subset_title
from ssdd_eval.present.overlays import drawing_for
from ssdd_eval.present.papers import WHY_NUMBERS_DIFFER
from ssdd_eval.reading.limits import MAX_BYTES
from ssdd_eval.tasks import TASKS, Task

from ...services import boards, display
from ..boards import board_per_dataset, outside_challenges, tasks_in_words, top_rows
from ..challenges import challenge_cards

MOST_CHALLENGES = 3


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    visible = boards.visible_boards(request.user)
    ordinary = outside_challenges(visible)
    shown = boards.of_dataset(ordinary, None)
    context: dict[str, Any] = {
        "challenges": challenge_cards(request, visible)[:MOST_CHALLENGES] if ordinary != visible else [],
        "tops": [top_rows(board) for board in shown],
        "other_datasets": board_per_dataset(ordinary)[1:],
    }
    if shown:
        context["synthetic"] = shown[0].dataset.synthetic
        context["images"] = display.summary(shown[0].version).images
    return render(request, "web/home.html", context)


@require_safe
def rules(request: HttpRequest) -> HttpResponse:
    return render(
        request, "web/rules.html", {"section": "rules", "body": _render_rules(settings.SSDD_DAILY_QUOTA)}
    )


@cache
def _render_rules(quota: int) -> str:
    by_counts: dict[tuple[Count, ...], list[Task]] = defaultdict(list)
    for task in TASKS.values():
        by_counts[task.counts].append(task)
    context = {
        "protocol": protocol,
        "tasks": TASKS.values(),
        "families": [_family(tasks) for tasks in by_counts.values()],
        "subsets": {subset_title(name): rule for name, rule in RULES.items()},
        "why_numbers_differ": WHY_NUMBERS_DIFFER,
        "quota": quota,
        "max_bytes": MAX_BYTES,
    }
    return render_to_string("web/parts/rules_body.html", context)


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
