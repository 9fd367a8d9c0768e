"""Stored scores gain the metrics that a later release adds to their task."""

import json

import pytest

from ssdd_server.jobs.executor import run_next
from ssdd_server.models import Board, MetricUpdate, Result, Score
from ssdd_server.services import metric_updates, rows
from tests.server.fixtures import enter, find_board
from tests.server.helpers import board_rows

NEW = "angle_error"


@pytest.fixture
def old_entry(board, alice):
    """As a release without the metric left it, with one number that today's code would not give."""
    entry = enter(alice, find_board("demo", "rbox"))
    report = entry.evaluation.result.report
    entry.right = report["subsets"]["all"][NEW]
    for subset, metrics in report["subsets"].items():
        del metrics[NEW]
        metrics["AP75"] = 0.125
        Score.objects.filter(subset=subset).update(metrics=metrics)
    Result.objects.update(report_json=json.dumps(report))
    Board.objects.filter(task="rbox").update(
        metric_keys=[key for key in entry.board.metric_keys if key != NEW]
    )
    rotated = find_board("demo", "rbox")
    rows.refresh(rotated, rotated.submissions.all())
    return entry


def update_all():
    while run_next(metric_updates.QUEUE):
        pass


def test_a_score_shows_without_the_metric_and_then_gains_it_and_nothing_else(old_entry, api):
    def seen():
        return api.get(f"/api/v1/submissions/{old_entry.pk}").json(), board_rows("rbox", sort=NEW)[0]

    metric_updates.start()
    metric_updates.start()  # a restart before the workers have come to it
    before = seen()
    assert (before[1]["metrics"].pop(NEW), MetricUpdate.objects.count()) == (None, 1)
    assert api.get(old_entry.get_absolute_url()).status_code == 200

    update_all()
    entry, row = seen()
    gained = {subset: metrics.pop(NEW) for subset, metrics in entry["report"]["subsets"].items()}
    assert gained["all"] == row["metrics"].pop(NEW) == old_entry.right
    assert ((entry, row), old_entry.evaluations.count()) == (before, 1)
    metric_updates.start()
    assert not MetricUpdate.objects.exists()


def test_a_lost_file_costs_no_score_and_is_tried_again_at_the_next_start(old_entry, api, store):
    (store / "uploads").rename(store / "away")
    metric_updates.start()
    update_all()
    entry = api.get(f"/api/v1/submissions/{old_entry.pk}").json()
    assert (entry["status"], entry["rescore_error"], len(board_rows("rbox"))) == ("scored", None, 1)
    (store / "away").rename(store / "uploads")
    metric_updates.start()
    update_all()
    assert board_rows("rbox")[0]["metrics"][NEW] == old_entry.right
