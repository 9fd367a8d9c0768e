"""New labels, subsets and protocols, and the runs that move a board onto them."""

from dataclasses import replace
from io import StringIO

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError, call_command

from ssdd_eval import evaluate
from ssdd_server.jobs.scoring import score_next
from ssdd_server.management.commands import rescore as command
from ssdd_server.models import Evaluation, LabelVersion, Rescore, Submission
from ssdd_server.services import files, loading, rescoring
from ssdd_server.serving import startup
from ssdd_server.web.boards import BoardQuery, read_board
from tests.server.fixtures import enter, score_all
from tests.server.helpers import Api, board_rows, with_moved_boxes


@pytest.fixture(autouse=True)
def no_memory_limit(monkeypatch):
    monkeypatch.setattr(command, "limit_memory", lambda: None)  # it would hold for the rest of the suite


@pytest.fixture
def entries(board, alice):
    return [enter(alice, board, seed=seed, method=f"Net {seed}") for seed in range(3)]


@pytest.fixture
def corrected(entries, demo):
    dataset = with_moved_boxes(demo)
    loading.load(dataset)
    return dataset


def shown():
    board = Api().get("/api/v1/leaderboards/demo/bbox").json()
    return board["labels"], {row["id"]: row["metrics"]["AP"] for row in board["entries"]}


def right(dataset, entries):
    reports = {entry.pk: evaluate(files.read(entry.file.name), dataset, bootstrap=0) for entry in entries}
    return dataset.label_hash("bbox"), {id: report.subsets["all"]["AP"] for id, report in reports.items()}


def rescore(*arguments):
    call_command("rescore", *arguments, stdout=(out := StringIO()))
    return out.getvalue()


def test_a_board_shows_one_version_whole_at_every_step(entries, corrected, demo):
    before, after = right(demo, entries), right(corrected, entries)
    assert before[1] != after[1]
    assert set(rescoring.stale()) == set(entries)
    run = rescoring.start(rescoring.stale(), "stale")
    for done in range(3):
        rescoring.settle()
        assert (shown(), rescoring.progress(run)) == (before, (done, 3))
        score_next()
    rescoring.settle()
    assert (shown(), rescoring.stale().count()) == (after, 0)
    history = entries[0].evaluations.order_by("id").values_list("version__number", "AP")
    assert list(history) == [(1, before[1][entries[0].pk]), (2, after[1][entries[0].pk])]


def test_a_request_that_began_before_the_move_still_gets_its_rows(entries, corrected, board, demo):
    rescore()
    rows = read_board(board, BoardQuery()).rows
    assert {row.id: row.metrics["AP"] for row in rows} == right(demo, entries)[1]


def test_an_upload_during_a_run_is_scored_first_and_on_both_versions(entries, corrected, demo, board, bob):
    rescoring.start(rescoring.stale(), "stale")
    entries.append(enter(bob, board, seed=7, scored=False))
    score_next()
    assert shown() == right(demo, entries)
    score_all()
    rescoring.settle()
    assert shown() == right(corrected, entries)


def test_the_command_takes_up_a_run_that_was_cut_short_and_tells_what_changed(entries, corrected):
    old = {row["id"]: row for row in board_rows()}
    rescore("--no-wait")
    score_next()
    report = rescore()
    for new in board_rows():
        was = old[new["id"]]
        ap = f"AP {100 * was['metrics']['AP']:.2f} → {100 * new['metrics']['AP']:.2f}"
        assert f"{new['id']}  {ap}, rank {was['rank']} → {new['rank']}" in report
    assert report.endswith("3 re-scored: 3 changed, 0 failed.\n")
    assert (Evaluation.objects.count(), rescore()) == (6, "Nothing to re-score.\n")


def test_one_entry_or_all_can_be_scored_again_on_the_same_labels(entries):
    before = shown()
    assert rescore(entries[0].pk).endswith("1 re-scored: 0 changed, 0 failed.\n")
    assert rescore("--all").endswith("3 re-scored: 0 changed, 0 failed.\n")
    assert shown() == before
    with pytest.raises(CommandError, match="no entry nope"):
        rescore("nope")


def test_a_selection_does_not_move_the_board(entries, corrected, demo):
    assert "demo/bbox still shows v1" in rescore(entries[0].pk)
    assert shown() == right(demo, entries)


def test_a_failed_rescore_keeps_the_score(entries, store):
    before = shown()
    (store / entries[0].file.name).write_bytes(b"[{")
    assert rescore(entries[0].pk).endswith("0 changed, 1 failed.\n")
    assert shown() == before


def test_an_entry_that_fails_on_new_labels_is_listed_for_staff(entries, corrected, store, staff):
    (store / entries[0].file.name).write_bytes(b"[{")
    assert rescore().endswith("2 changed, 1 failed.\n")
    assert shown() == right(corrected, entries[1:])
    assert list(staff.get("/admin/ssdd/submission/?stale=yes").context["cl"].queryset) == entries[:1]


def test_a_board_stays_as_it_is_when_every_entry_fails(entries, corrected, store):
    before = shown()
    for entry in entries:
        (store / entry.file.name).write_bytes(b"[{")
    assert "demo/bbox still shows v1" in rescore()
    assert shown() == before


def test_a_new_subset_appears_when_every_entry_has_it(entries, demo):
    loading.load(replace(demo, subsets={**demo.subsets, "harbour": demo.subsets["inshore"]}))
    assert Api().get("/api/v1/leaderboards/demo/bbox?subset=harbour").status_code == 422
    rescore()
    harbour, inshore = (
        {row["id"]: row["metrics"]["AP"] for row in board_rows(subset=name)}
        for name in ("harbour", "inshore")
    )
    assert (harbour, len(harbour)) == (inshore, 3)


def test_an_upgrade_to_a_new_protocol_rescores_by_itself(entries, board, bob, demo):
    waiting = enter(bob, board, scored=False)
    LabelVersion.objects.update(protocol=0)
    startup.adopt_protocol()
    assert shown() == right(demo, entries)
    score_all()
    rescoring.settle()
    assert shown() == right(demo, [*entries, waiting])
    assert set(Submission.objects.values_list("evaluation__version__number", flat=True)) == {2}


def test_staff_start_a_run_follow_it_and_are_logged(entries, corrected, board, staff):
    action = {"action": "rescore_stale", "_selected_action": [board.pk]}
    page = staff.post("/admin/ssdd/board/", action, follow=True)
    assert ("0 of 3" in page.text, page["Refresh"]) == (True, "2")
    score_all()
    rescoring.settle()
    run = Rescore.objects.get()
    page = staff.get(f"/admin/ssdd/rescore/{run.pk}/change/")
    assert "Refresh" not in page
    assert [change.summary in page.text for change in run.changes.all()] == [True] * 3

    staff.post("/admin/ssdd/submission/", {"action": "rescore", "_selected_action": [entries[1].pk]})
    log = LogEntry.objects.order_by("id").values_list("user__username", "change_message")
    assert list(log) == [("root", "Started, for 3 entries."), ("root", "Started, for 1 entries.")]
