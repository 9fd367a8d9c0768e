"""An owner's entries, and a chart of their scores over time for each board."""

from collections import defaultdict
from datetime import datetime, timedelta

import numpy as np
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ssdd_eval.present.charts import Axis, Chart, Series
from ssdd_eval.present.notation import TEXT, scaled

from ... import policy
from ...models import Board
from ...services import boards, quota
from ...services.leaderboard import PAGE_SIZE
from ...services.standings import rows_of
from ..boards import board_title
from ..request_handling import SignedIn

DATE_MARKS = 3
MARGIN = 2  # points above and below the scores, so that noise does not fill the chart


@login_required
@require_safe
def my_submissions(request: SignedIn) -> HttpResponse:
    entries = policy.editable_entries(request.user).select_related("board__dataset", "evaluation")
    page = Paginator(entries.order_by("-created_at"), PAGE_SIZE).get_page(request.GET.get("page"))
    rows = rows_of(list(page))
    context = {
        "page": page,
        "lines": [(entry, rows.get(entry.pk)) for entry in page],
        "synthetic": any(entry.board.dataset.synthetic for entry in page),
        "charts": _progress_charts(request),
        "quota_left": quota.remaining(request.user),
        "has_teams": policy.memberships(request.user).exists(),
        "quota": settings.SSDD_DAILY_QUOTA,
    }
    return render(request, "web/my_submissions.html", context)


def _progress_charts(request: SignedIn) -> list[Chart]:
    entries = policy.editable_entries(request.user).order_by("created_at")
    scores = defaultdict(list)
    for board_id, when, value in entries.values_list("board", "created_at", "evaluation__ranking_value"):
        if value is not None:
            scores[board_id].append((when, value))
    visible = boards.visible_boards(request.user)
    return [_chart(board, scores[board.pk]) for board in visible if len(scores[board.pk]) > 1]


def _chart(board: Board, scores: list[tuple[datetime, float]]) -> Chart:
    metric = board.ranking_metric
    times, values = np.array([(when.timestamp(), scaled(metric, value)) for when, value in scores]).T
    x = _time_axis(scores[0][0], scores[-1][0])
    y = Axis.linear(TEXT.heading(metric), max(values.min() - MARGIN, 0), min(values.max() + MARGIN, 100), 4)
    best_so_far = np.maximum.accumulate(values)
    steps = np.repeat(times, 2)[1:], np.repeat(best_so_far, 2)[:-1]
    series = [
        Series("Best so far", *steps, "third", "dashed"),
        Series("Entries", times, values, "first", "large_dots"),
    ]
    best = TEXT.value(metric, max(value for _, value in scores))
    return Chart(board_title(board), x, y, series, f"{len(scores)} entries; the best has {y.title} {best}.")


def _time_axis(first: datetime, last: datetime) -> Axis:
    length = max(last - first, timedelta(seconds=DATE_MARKS))
    form = "%d %b" if length > timedelta(days=2) else "%H:%M" if length > timedelta(minutes=2) else "%H:%M:%S"
    moments = [first + length * step / (DATE_MARKS - 1) for step in range(DATE_MARKS)]
    marks = [(moment.timestamp(), f"{moment:{form}}") for moment in moments]
    return Axis(f"Submitted, from {first:%d %b %Y} (UTC)", marks[0][0], marks[-1][0], marks)
