"""New labels, subsets and protocols, and the re-scores that bring a board onto them."""

import json
from dataclasses import replace
from importlib import import_module
from io import StringIO

import pytest
from django.apps import apps
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError, call_command

from ssdd_eval import evaluate
from ssdd_server.management.commands import rescore as command
from ssdd_server.models import Evaluation, Rescore, Snapshot, Submission
from ssdd_server.services import entries as entry_service
from ssdd_server.services import files, loading, rescoring
from ssdd_server.services.leaderboard import BoardQuery, read_board
from tests.server.fixtures import attempt, claim, enter, find_board, score_all, score_next
from tests.server.helpers import Api, board_rows, labels_as_predictions, with_moved_boxes, without_first_image
from tests.web.filling import fields_of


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


def failing_rescore(*arguments):
    with pytest.raises(CommandError):
        call_command("rescore", *arguments, stdout=(out := StringIO()))
    return out.getvalue()


def break_file(store, entry):
    (store / entry.file.name).write_bytes(b"[{")


def test_a_board_shows_one_version_whole_at_every_step(entries, corrected, demo):
    before, after = right(demo, entries), right(corrected, entries)
    assert before[1] != after[1]
    assert set(rescoring.stale_entries()) == set(entries)
    started = rescoring.start(rescoring.stale_entries(), "stale")
    for done in range(3):
        rescoring.advance()
        assert (shown(), rescoring.progress(started)) == (before, (done, 3))
        score_next()
    rescoring.advance()
    assert (shown(), rescoring.stale_entries().count()) == (after, 0)
    history = entries[0].evaluations.order_by("id").values_list("version__number", "ranking_value")
    assert list(history) == [(1, before[1][entries[0].pk]), (2, after[1][entries[0].pk])]


def test_a_request_that_began_before_the_move_still_gets_its_rows(entries, corrected, board, demo):
    rescore()
    rows = read_board(board, BoardQuery()).rows
    assert {row.id: row.metrics["AP"] for row in rows} == right(demo, entries)[1]


def test_an_upload_during_a_rescore_is_scored_first_and_on_both_versions(
    entries, corrected, demo, board, bob
):
    rescoring.start(rescoring.stale_entries(), "stale")
    entries.append(enter(bob, board, seed=7, scored=False))
    score_next()
    assert shown() == right(demo, entries)
    score_all()
    rescoring.advance()
    assert shown() == right(corrected, entries)


def test_the_command_takes_up_a_rescore_that_was_cut_short_and_tells_what_changed(entries, corrected):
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
    break_file(store, entries[0])
    assert failing_rescore(entries[0].pk).endswith("0 changed, 1 failed.\n")
    assert shown() == before


def test_only_the_owner_and_staff_are_told_that_the_latest_rescore_failed(entries, store, api):
    address, file = f"/api/v1/submissions/{entries[0].pk}", store / entries[0].file.name
    whole = file.read_bytes()
    break_file(store, entries[0])
    failing_rescore(entries[0].pk)
    error = api.get(address).json()["rescore_error"]
    assert error.startswith("Scoring it again on v1 failed. The stored file")
    assert error.endswith("The scores are from v1.")
    listed = api.get("/api/v1/submissions").json()["submissions"]
    assert [entry["rescore_error"] for entry in listed] == [None, None, error]
    assert Api().get(address).json()["rescore_error"] is None
    file.write_bytes(whole)
    rescore(entries[0].pk)
    assert api.get(address).json()["rescore_error"] is None


def test_entries_survive_the_withdrawal_of_an_image(entries, demo, board, bob):
    loading.load(smaller := without_first_image(demo))
    entries.append(enter(bob, board, seed=7))
    rescore()
    entries.append(enter(bob, board, seed=8, method="Later"))
    for entry in entries:
        rows = json.loads(files.read(entry.file.name))
        kept = [row for row in rows if row["image_id"] != demo.test.ids[0]]
        report = evaluate(json.dumps(kept).encode(), smaller, bootstrap=0)
        assert len(kept) < len(rows)
        assert shown()[1][entry.pk] == report.subsets["all"]["AP"]


def test_an_upload_for_an_added_image_is_also_scored_on_the_labels_still_shown(store, demo, alice, sample):
    loading.load(smaller := without_first_image(demo))
    enter(alice, find_board("demo", "bbox"))
    loading.load(replace(demo, correction="One added"))
    entry = enter(alice, find_board("demo", "bbox"), sample, method="Later")
    assert (shown()[0], entry.pk in shown()[1]) == (smaller.label_hash("bbox"), True)


def test_an_image_that_was_withdrawn_before_an_upgrade_is_known_after_it(entries, demo):
    loading.load(smaller := without_first_image(demo))
    Snapshot.objects.update(withdrawn={})
    import_module("ssdd_server.migrations.0002_moves_and_references").note_withdrawn_images(apps, None)
    rescore()
    assert (shown()[0], len(shown()[1])) == (smaller.label_hash("bbox"), 3)


def test_a_move_that_would_lose_entries_waits_until_the_command_is_told(
    entries, corrected, board, bob, store
):
    before = shown()
    for entry in entries:
        break_file(store, entry)
    assert (
        f"still shows {board.version}: its move would lose {entries[0].pk} (Net 0, by alice)"
        in failing_rescore()
    )
    enter(bob, board, public=False)
    rescoring.advance()
    assert shown() == before
    assert "3 failed" in rescore("--accept-losses")
    assert shown() == right(corrected, [])


def test_staff_see_why_a_board_waits_and_move_it(entries, corrected, board, store, staff, demo):
    def ask():
        action = {"action": "accept_losses", "_selected_action": [board.pk]}
        return fields_of(staff.post("/admin/ssdd/board/", action), "post")

    lost = entries[0]
    (store / lost.file.name).unlink()
    early, too_early = ask(), staff.post("/admin/ssdd/board/", ask(), follow=True)
    assert "re-score its stale entries first" in too_early.text
    failing_rescore()
    page = staff.get(f"/admin/ssdd/board/{board.pk}/change/").text
    assert ("Waits for the staff" in page, f"uploads/{lost.pk} is missing" in page) == (True, True)
    assert "has changed since you looked" in staff.post("/admin/ssdd/board/", early, follow=True).text
    assert shown()[0] == demo.label_hash("bbox")

    staff.post("/admin/ssdd/board/", ask())
    assert shown() == right(corrected, entries[1:])
    assert list(staff.get("/admin/ssdd/submission/?stale=yes").context["cl"].queryset) == [lost]
    report = staff.get(f"/admin/ssdd/rescore/{Rescore.objects.latest('pk').pk}/change/").text
    assert [entry.pk in report for entry in entries] == [True] * 3


def test_the_report_has_every_entry_that_the_move_affects_with_rank_changes_first(
    entries, corrected, board, bob, sample
):
    def ranks():
        return {row["id"]: row["rank"] for row in board_rows()}

    rows = json.loads(sample)
    for shift in (3, 4):  # poor on the old labels, and better on the new
        moved = [row | {"bbox": [row["bbox"][0] + shift, *row["bbox"][1:]]} for row in rows]
        entries.append(enter(bob, board, json.dumps(moved).encode(), method=f"Shifted {shift}"))
    entries.append(enter(bob, board, json.dumps(rows[:9]).encode(), method="Last"))
    old = ranks()
    alone = rescore(entries[0].pk)
    lines = [line for line in rescore().splitlines() if "→" in line]
    new = ranks()
    assert "rank" not in alone
    for entry in entries:
        (line,) = [line for line in lines if entry.pk in line]
        assert line.endswith(f"rank {old[entry.pk]} → {new[entry.pk]}  {entry.method}, by {entry.owner}")
    stayed = [old[line.split()[1]] == new[line.split()[1]] for line in lines]
    assert (stayed, set(stayed)) == (sorted(stayed), {False, True})


def test_a_board_is_being_rescored_only_while_a_rescore_is_open(entries, corrected, board):
    def state():
        board.refresh_from_db()
        return rescoring.is_under_way(board), board.revision

    states = [state()]
    for step in (["--no-wait"], ["--cancel"], ["--no-wait"], []):
        rescore(*step)
        states.append(state())
    answers, revisions = zip(*states, strict=True)
    assert (answers, list(revisions)) == ((False, True, False, True, False), sorted(set(revisions)))


def test_staff_see_why_a_rescore_waits_and_cancel_it(entries, corrected, demo, staff, monkeypatch):
    def unreachable(name):
        raise TimeoutError

    started = rescoring.start(rescoring.stale_entries(), "stale")
    score_next()
    with monkeypatch.context() as patch:
        patch.setattr(files, "read", unreachable)
        score_next()
    running = claim()
    page = staff.get(f"/admin/ssdd/rescore/{started.pk}/change/")
    assert "1 will be tried again: The server cannot reach" in page.text
    cancel, other_tab = fields_of(page, "action"), fields_of(staff.get(page.wsgi_request.path), "action")
    assert "Cancelled after 1" in staff.post("/admin/ssdd/rescore/", cancel, follow=True).text
    assert "already ended" in staff.post("/admin/ssdd/rescore/", other_tab, follow=True).text
    attempt(running)
    assert (shown(), set(rescoring.stale_entries())) == (right(demo, entries), set(entries[1:]))
    rescore()
    assert shown() == right(corrected, entries)


def test_a_new_subset_appears_when_every_entry_has_it(entries, demo):
    loading.load(replace(demo, subsets={**demo.subsets, "harbour": demo.subsets["inshore"]}))
    assert Api().get("/api/v1/leaderboards/demo/bbox?subset=harbour").status_code == 422
    rescore()
    harbour, inshore = (
        {row["id"]: row["metrics"]["AP"] for row in board_rows(subset=name)}
        for name in ("harbour", "inshore")
    )
    assert (harbour, len(harbour)) == (inshore, 3)


def test_staff_start_a_rescore_follow_it_and_are_logged(entries, corrected, board, staff):
    action = {"action": "rescore_stale", "_selected_action": [board.pk]}
    page = staff.post("/admin/ssdd/board/", action, follow=True)
    assert ("0 of 3" in page.text, page["Refresh"]) == (True, "2")
    score_all()
    rescoring.advance()
    started = Rescore.objects.get()
    page = staff.get(f"/admin/ssdd/rescore/{started.pk}/change/")
    assert "Refresh" not in page
    assert [change.summary in page.text for change in started.changes.all()] == [True] * 3

    staff.post("/admin/ssdd/submission/", {"action": "rescore", "_selected_action": [entries[1].pk]})
    log = LogEntry.objects.order_by("id").values_list("user__username", "change_message")
    assert list(log) == [("root", "Started, for 3 entries."), ("root", "Started, for 1 entries.")]


def test_an_entry_that_a_rescore_holds_is_reported_with_the_ranks_that_it_frees(entries, board, bob, demo):
    copy = enter(bob, board, labels_as_predictions(demo), method="Copy")
    Submission.objects.filter(pk=copy.pk).update(hold="none")  # as a milder rule left it
    entry_service.update(copy, {"public": True})
    old = {row["id"]: row["rank"] for row in board_rows()}
    loading.load(with_moved_boxes(demo))
    lines = {line.split()[1]: line for line in rescore("--all").splitlines() if "→" in line}
    assert "rank 1 → –, held for review: " in lines[copy.pk]
    new = {row["id"]: row["rank"] for row in board_rows()}
    assert len(new) == len(entries)
    assert all(f"rank {old[id]} → {rank}" in lines[id] for id, rank in new.items())
