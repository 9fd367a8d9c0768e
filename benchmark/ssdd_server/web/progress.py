"""An owner's AP over time, one chart for each board."""

from collections import defaultdict
from datetime import datetime, timedelta

import numpy as np
from django.contrib.auth.models import User

from ssdd_eval.present.charts import Axis, Chart, Series, dots, line

from ..models import Board
from .names import board_title

DATE_MARKS = 3
MARGIN = 2  # points of AP, so that noise does not fill the chart


def progress_charts(owner: User, boards: list[Board]) -> list[Chart]:
    entries = owner.submissions.order_by("created_at")
    runs = defaultdict(list)
    for board_id, when, ap in entries.values_list("board", "created_at", "evaluation__AP"):
        if ap is not None:
            runs[board_id].append((when, ap))
    return [_chart(board, runs[board.pk]) for board in boards if len(runs[board.pk]) > 1]


def _chart(board: Board, runs: list[tuple[datetime, float]]) -> Chart:
    times, aps = np.array([(when.timestamp(), 100 * ap) for when, ap in runs]).T
    x = _time_axis(runs[0][0], runs[-1][0])
    y = Axis.linear("AP", max(aps.min() - MARGIN, 0), min(aps.max() + MARGIN, 100), 4)
    best = np.maximum.accumulate(aps)
    series = [
        Series("Best so far", "third dashed", line(x, y, np.repeat(times, 2)[1:], np.repeat(best, 2)[:-1])),
        Series("Runs", "first dots large", dots(x, y, times, aps)),
    ]
    return Chart(board_title(board), x, y, series, f"{len(runs)} runs; the best has AP {best[-1]:.1f}.")


def _time_axis(first: datetime, last: datetime) -> Axis:
    length = max(last - first, timedelta(seconds=DATE_MARKS))
    form = "%d %b" if length > timedelta(days=2) else "%H:%M" if length > timedelta(minutes=2) else "%H:%M:%S"
    moments = [first + length * step / (DATE_MARKS - 1) for step in range(DATE_MARKS)]
    marks = [(moment.timestamp(), f"{moment:{form}}") for moment in moments]
    return Axis(f"Submitted, from {first:%d %b %Y} (UTC)", marks[0][0], marks[-1][0], marks)
