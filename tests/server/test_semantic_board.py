"""A board that is not ranked by AP, and whose files are not detections."""

from dataclasses import replace

import pytest

from ssdd_eval import TASKS, evaluate
from ssdd_eval.datasets import sample_predictions
from ssdd_server.models import Board, LabelVersion, ReportedResult
from ssdd_server.services import loading, rescoring, upgrading
from tests.server.fixtures import enter, find_board, score_all
from tests.server.helpers import board_rows, labels_as_masks, with_moved_boxes, without_first_image


@pytest.fixture
def semantic(board):
    return find_board("demo", "semantic")


def iou(data, dataset, **options):
    return evaluate(data, dataset, "semantic", bootstrap=0, **options).subsets["all"]["IoU"]


def test_instance_masks_are_scored_at_the_threshold_that_was_sent(semantic, api, demo):
    masks = sample_predictions(demo, "segm")
    ids = {at: api.upload(masks, task="semantic", threshold=at).json()["id"] for at in ("", 0.8)}
    score_all()
    default, strict = (api.get(f"/api/v1/submissions/{id}").json() for id in ids.values())
    assert (default["ranking_metric"], default["ranking_value"], default["AP"]) == (
        "IoU",
        iou(masks, demo),
        None,
    )
    assert strict["ranking_value"] == iou(masks, demo, threshold=0.8) != default["ranking_value"]
    assert "0.8" in strict["report"]["read_as"]


def test_an_idempotency_key_is_tied_to_its_threshold(semantic, api, demo):
    masks = sample_predictions(demo, "segm")
    statuses = [api.upload(masks, "key", task="semantic", threshold=at).status_code for at in (0, 0, 0.8, "")]
    assert statuses == [202, 202, 422, 422]


@pytest.mark.parametrize(("task", "threshold"), [("segm", "inf"), ("semantic", "nan"), ("semantic", "high")])
def test_a_threshold_that_cannot_be_used_is_refused(semantic, api, demo, task, threshold):
    answer = api.upload(sample_predictions(demo, "segm"), task=task, threshold=threshold)
    assert (answer.status_code, "threshold" in answer.json()["detail"]) == (422, True)


def test_a_copy_of_the_labels_is_held(semantic, alice, demo):
    entry = enter(alice, semantic, labels_as_masks(demo))
    assert (entry.evaluation.ranking_value, entry.hold, board_rows("semantic")) == (1, "held", [])


def test_a_correction_moves_the_board_and_is_reported_in_its_own_metric(semantic, alice, demo):
    masks = sample_predictions(demo, "segm")
    entries = [enter(alice, semantic, masks, method="Instances"), enter(alice, semantic, method="PNGs")]
    loading.load(smaller := without_first_image(demo))
    rescore = rescoring.start(rescoring.stale_entries(), "stale")
    score_all()
    rescoring.advance()
    right = iou(masks, replace(smaller, withdrawn={demo.test.names[0]: int(demo.test.ids[0])}))
    assert {row["id"]: row["ranking_value"] for row in board_rows("semantic")} == {
        entry.pk: right for entry in entries
    }
    summary = f"IoU {100 * iou(masks, demo):.2f} → {100 * right:.2f}, rank 1 → 1"
    assert [change.summary for change in rescore.changes.all()] == [summary] * 2


def test_a_site_without_the_board_gains_it_once_on_the_labels_of_its_masks(semantic, demo):
    semantic.delete()
    LabelVersion.objects.filter(task="semantic").delete()
    with pytest.MonkeyPatch.context() as earlier_release:
        earlier_release.delitem(TASKS, "semantic")
        loading.load(smaller := without_first_image(demo))
        loading.load(with_moved_boxes(smaller))
    for _ in range(2):
        upgrading.add_boards_of_new_tasks()
    added = Board.objects.get(task="semantic")
    assert (added.version.snapshot.correction, added.next_version) == ("One withdrawn", None)
    assert loading.was_loaded(demo)  # or a restart would try to load the first labels again


def test_staff_can_report_only_the_metrics_of_the_board(semantic, staff):
    address, paper = "/admin/ssdd/reportedresult/add/", {"board": semantic.pk, "method": "U", "source": "S"}
    assert "has no such metric" in staff.post(address, paper | {"AP": 0.5}).text
    staff.post(address, paper | {"IoU": 0.7, "Dice": 0.8})
    assert ReportedResult.objects.get().metrics == {"IoU": 0.7, "Dice": 0.8}
