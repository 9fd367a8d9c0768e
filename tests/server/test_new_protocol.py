"""A board of an older protocol moves to this one by itself, and to nothing else."""

from dataclasses import replace

import pytest
from django.contrib.auth.models import AnonymousUser

from ssdd_eval.present.method_table import make_table
from ssdd_eval.protocol import PROTOCOL_VERSION
from ssdd_eval.tasks import TASKS
from ssdd_server.errors import Invalid
from ssdd_server.models import Change, Rescore, Submission
from ssdd_server.services import entries as entry_service
from ssdd_server.services import labels, loading, methods, rescoring, upgrading
from tests.server.fixtures import enter, find_board, go_back_to_protocol_1, score_all, score_next
from tests.server.helpers import Api, board_rows, labels_as_predictions, with_moved_boxes


@pytest.fixture
def entries(board, alice):
    """Two runs of one method, and one of another."""
    return [enter(alice, board, seed=seed, method=name) for seed, name in enumerate("AAB")]


def shown():
    board = Api().get("/api/v1/leaderboards/demo/bbox").json()
    rows = {row["method"]: (row["metrics"]["AP"], row["runs"], row["verdict"]) for row in board["entries"]}
    return board["protocol"], board["labels"], rows


def finish():
    score_all()
    rescoring.advance()


def test_the_old_scores_show_until_the_board_moves_and_uploads_join_it_then(entries, board, bob):
    waiting = enter(bob, board, seed=5, method="Waiting", scored=False)
    _, label_hash, rows = shown()
    go_back_to_protocol_1()
    upgrading.rescore_for_new_protocol()
    during = enter(bob, find_board("demo", "bbox"), seed=6, method="During", scored=False)
    while score_next():
        assert shown() == (1, label_hash, rows)
    rescoring.advance()
    protocol, _, after = shown()
    assert (protocol, set(after) - set(rows)) == (PROTOCOL_VERSION, {waiting.method, during.method})
    assert {name: after[name][:2] for name in rows} == {name: row[:2] for name, row in rows.items()}
    history = entries[0].evaluations.order_by("id").values_list("version__protocol", "ranking_value")
    assert list(history) == [(one, entries[0].evaluation.ranking_value) for one in (1, PROTOCOL_VERSION)]
    assert not rescoring.open_rescores().exists()


@pytest.mark.parametrize("interruption", ["before the re-score", "during it", "cancelled"])
def test_the_next_start_takes_up_an_upgrade_that_was_cut_short(entries, interruption):
    before = shown()
    go_back_to_protocol_1()
    upgrading.adopt_protocol()
    if interruption != "before the re-score":
        upgrading.rescore_for_new_protocol()
        score_next()
    if interruption == "cancelled":
        rescoring.cancel(Rescore.objects.get())
    upgrading.rescore_for_new_protocol()
    finish()
    assert (shown(), [entry.evaluations.count() for entry in entries]) == (before, [2] * 3)


def test_an_entry_whose_file_is_lost_stays_with_its_aps_until_it_can_be_scored(entries, store, api):
    before, inshore = shown(), board_rows(subset="inshore")
    lost, file = entries[0], store / entries[0].file.name
    data = file.read_bytes()
    file.unlink()
    go_back_to_protocol_1()
    upgrading.rescore_for_new_protocol()
    finish()
    assert shown() == before
    f1 = {row["method"]: row["metrics"]["F1"] for row in board_rows(subset="inshore")}
    assert f1 == {row["method"]: None if row["method"] == "A" else row["metrics"]["F1"] for row in inshore}
    described = api.get(f"/api/v1/submissions/{lost.pk}").json()
    assert (described["report"]["protocol"], bool(described["report"]["curves"])) == (1, True)
    assert described["rescore_error"].endswith("The scores are from v1.")

    def table(column):
        return make_table(TASKS["bbox"], methods.methods(AnonymousUser(), entries), [column], "B").to_dict()

    assert table("all.AP")["rows"][0]["cells"]["all.AP"]["difference_interval"]
    with pytest.raises(Invalid, match=f"all.AP50 cannot be tested for the entry {lost.pk}"):
        table("all.AP50")

    file.write_bytes(data)
    assert list(rescoring.stale_entries()) == [lost]
    rescoring.start(rescoring.stale_entries(), "stale")
    finish()
    assert [row["metrics"]["F1"] for row in board_rows(subset="inshore")] == [
        row["metrics"]["F1"] for row in inshore
    ]


def test_a_board_whose_labels_are_lost_keeps_its_rows(entries, store):
    rows = shown()[2]
    (store / entries[0].board.version.snapshot.file.name).unlink()
    labels.read_snapshot.cache_clear()
    go_back_to_protocol_1()
    upgrading.rescore_for_new_protocol()
    finish()
    protocol, _, after = shown()
    assert (protocol, {name: row[:2] for name, row in after.items()}) == (
        PROTOCOL_VERSION,
        {name: row[:2] for name, row in rows.items()},
    )


@pytest.mark.parametrize("loaded", ["by the older release", "before the first start", "during the upgrade"])
def test_new_labels_still_wait_for_the_operator(entries, demo, loaded):
    before, corrected = shown(), with_moved_boxes(demo)
    steps = [go_back_to_protocol_1, upgrading.rescore_for_new_protocol]
    at = ["by the older release", "before the first start", "during the upgrade"].index(loaded)
    steps.insert(at, lambda: loading.load(corrected))
    for step in steps:
        step()
    loading.load(replace(corrected, correction="Other words"))
    finish()
    upgrading.rescore_for_new_protocol()
    finish()
    assert shown() == before
    rescoring.start(rescoring.stale_entries(), "stale")
    finish()
    assert shown()[:2] == (PROTOCOL_VERSION, corrected.label_hash("bbox"))
    assert find_board("demo", "bbox").next_version is None


def test_an_entry_that_the_new_rule_holds_is_reported_and_a_released_one_stays(entries, board, bob, demo):
    missed, released = (enter(bob, board, labels_as_predictions(demo), method=name) for name in "CD")
    entry_service.review(released, release=True, note="Checked")
    Submission.objects.filter(pk=missed.pk).update(hold="none")  # as a milder rule left it
    go_back_to_protocol_1()
    assert set(shown()[2]) == set("ABCD")
    upgrading.rescore_for_new_protocol()
    finish()
    assert set(shown()[2]) == set("ABD")
    assert "rank 1 → –, held for review" in Change.objects.get(submission=missed).summary
