import csv
import io
import random
import zipfile

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission
from django.core.management import CommandError
from django.test import Client

from ssdd_eval import load_dataset
from ssdd_server.models import Challenge, Dataset, ModelRun, Phase, Submission, Team
from ssdd_server.services import challenge_export, leaderboard, loading, teams
from tests.organiser.organising import close, command, day, phase, stored_phases
from tests.server.fixtures import make_user
from tests.server.small_sets import NAMES, detections
from tests.server.test_admin import act
from tests.web.filling import fields_of

TEAMS = "/admin/ssdd/team/"


def tool(challenge, name):
    return f"/admin/ssdd/challenge/{challenge.pk}/{name}/"


def phase_page(challenge, number=0):
    return f"/admin/ssdd/phase/{challenge.phases.all()[number].pk}/change/"


def closing_on(number):
    return {"closes_0": f"{day(number):%Y-%m-%d}", "closes_1": f"{day(number):%H:%M:%S}"}


def ranked(dataset):
    return [row.team for row in leaderboard.every_row(dataset.boards.get(), "all")]


def test_the_file_does_not_undo_a_moved_deadline_unasked(store, folder, challenge, staff):
    page = phase_page(challenge)
    assert staff.post(page, fields_of(staff.get(page), "closes_0") | closing_on(9)).status_code == 302
    assert f"closes = {day(9):%Y-%m-%dT%H:%M:%SZ}" in LogEntry.objects.get().change_message
    (refusal,) = folder.refusal(store, title="Another")
    assert refusal.startswith("phases[1].closes: The staff have edited") and f"{day(9):%F}" in refusal
    assert folder.refusal(store, phases=[phase(-2, 7, "other")])[0].endswith("add --revert.")
    assert folder.load("--revert").deadline == day(7)

    staff.post(page, fields_of(staff.get(page), "closes_0") | closing_on(9))
    folder.load(phases=[phase(closes=9)])
    assert folder.load(phases=[phase(closes=8)]).deadline == day(8)


def test_a_stale_page_moves_no_deadline(store, folder, staff):
    challenge = folder.load(phases=[phase(-3, -2, "first"), phase()])
    stale = fields_of(staff.get(page := phase_page(challenge, 1)), "closes_0")
    staff.post(page, stale | closing_on(9))
    assert "Since you opened this page" in staff.post(page, stale | closing_on(8)).text
    staff.post(page, stale | {"daily_quota": 2})
    assert stored_phases(challenge)[1] == phase(closes=9, daily_quota=2)

    fresh = fields_of(staff.get(page), "closes_0")
    assert "would close at once" in staff.post(page, fresh | closing_on(-0.5)).text
    assert "not after it opens" in staff.post(page, fresh | closing_on(-5)).text
    assert "Enter a valid date" in staff.post(page, fresh | {"closes_0": "soon"}).text
    first = fields_of(staff.get(phase_page(challenge)), "closes_0")
    assert "cannot overlap" in staff.post(phase_page(challenge), first | closing_on(1)).text
    phases = stored_phases(close(challenge))
    assert "The challenge has closed" in staff.post(page, fresh | closing_on(12)).text
    assert stored_phases(challenge) == phases
    assert 'name="closes_0"' not in staff.get(page).text


def test_a_team_is_disqualified_with_a_reason_and_reinstated(folder, challenge, alice, bob, staff):
    team = folder.enter(alice, challenge).team
    folder.enter(bob, challenge, 1)
    challenge = close(challenge)
    before, stale = [ranked(challenge.dataset), ranked(challenge.final_dataset)], staff.get(TEAMS)
    assert "This field is required" in act(staff, TEAMS, "disqualify", [team], reason=" ").text
    act(staff, TEAMS, "disqualify", [team], reason="Two <b>accounts</b>")
    assert ranked(challenge.dataset) == ranked(challenge.final_dataset) == ["bob"]
    assert "Two &lt;b&gt;accounts" in staff.get(f"{TEAMS}{team.pk}/change/").text
    for action in ("reinstate", "disqualify"):
        assert "nothing was done" in act(staff, TEAMS, action, [team], stale, reason="Other").text
    assert Team.objects.get(pk=team.pk).disqualified_for == "Two <b>accounts</b>"
    act(staff, TEAMS, "reinstate", [team])
    assert [ranked(challenge.dataset), ranked(challenge.final_dataset)] == before
    assert LogEntry.objects.count() == 2
    assert (
        team.entries.filter(source=None).get().pk
        in staff.get(f"/admin/ssdd/submission/?team__id__exact={team.pk}").text
    )


def table(archive, name):
    return list(csv.DictReader(io.StringIO(archive.read(name).decode("utf-8-sig"))))


def test_the_export_has_the_results_and_every_file(store, folder, challenge, alice, bob, staff, tmp_path):
    formula = '=HYPERLINK("../../x")'
    entry = folder.enter(alice, challenge, file_name="..\\..\\run.bat .json", method="@SUM(1)")
    lost = folder.enter(bob, challenge, 1)
    teams.rename(alice, challenge, formula)
    command("export_challenge", "harbour", early := tmp_path / "early.zip")
    assert "results/final-bbox.csv" not in zipfile.ZipFile(early).namelist()
    assert early.stat().st_mode & 0o077 == 0
    with pytest.raises(CommandError, match="exists"):
        command("export_challenge", "harbour", early)

    challenge = close(challenge)
    (store / lost.file.name).unlink()
    archive = zipfile.ZipFile(io.BytesIO(staff.get(tool(challenge, "export")).getvalue()))
    own = f"files/{entry.team_id}-hyperlinkx/{entry.pk}/predictions.json"
    assert [name for name in archive.namelist() if name.startswith("files/")] == [
        own,
        f"files/{lost.team_id}-bob/{lost.pk}/predictions.json.missing.txt",
    ]
    assert archive.read(own) == detections(folder.data)
    line = table(archive, "entries.csv")[0]
    assert (line["team"], line["method"], line["file"]) == (f"'{formula}", "'@SUM(1)", own)
    assert float(line["final_score"]) == entry.final.evaluation.ranking_value
    assert [
        (row["id"], int(row["rank"]), float(row["AP"])) for row in table(archive, "results/final-bbox.csv")
    ] == [(row.id, row.rank, row.ranking_value) for row in leaderboard.every_row(entry.final.board, "all")]
    assert [row["members"] for row in table(archive, "teams.csv")] == ["alice", "bob"]
    split = table(archive, "split.csv")
    assert ([row["image"] for row in split], sum(row["part"] == "public" for row in split)) == (NAMES, 4)
    assert challenge.secret.encode() not in archive.read("challenge.json")


def test_staff_get_a_model_and_its_whole_error(store, folder, challenge, alice, staff):
    entry = folder.enter(alice, challenge)
    (store / "uploads/net").write_bytes(b"weights")
    cost = {"parameters": 1.5, "gflops": 2.0, "milliseconds": 30.0}
    Submission.objects.update(model="uploads/net", model_name="../net.exe", cost=cost)
    ModelRun.objects.create(submission=entry, staff_error="Node <7> failed")
    page = staff.get(address := f"/admin/ssdd/submission/{entry.pk}/change/")
    assert "Node &lt;7&gt; failed" in page.text and 'name="public"' not in page.text
    assert staff.post(address, fields_of(page, "backbone") | {"backbone": "R50"}).status_code == 302
    archive = zipfile.ZipFile(io.BytesIO(staff.get(tool(challenge, "export")).getvalue()))
    (line,) = table(archive, "entries.csv")
    assert (line["measured_gflops"], line["backbone"], archive.read(line["model"])) == (
        "2.0",
        "R50",
        b"weights",
    )
    assert line["model"].endswith("/model.onnx")


def test_the_export_holds_only_a_chunk_of_a_file_at_a_time(store, monkeypatch):
    monkeypatch.setattr(challenge_export, "CHUNK_BYTES", 2**16)
    store.mkdir()
    (store / "large").write_bytes(data := random.Random(0).randbytes(2**20))
    chunks = list(challenge_export.as_zip(challenge_export.Contents({}, {"a": "large"})))
    assert max(map(len, chunks)) < 2**18
    assert zipfile.ZipFile(io.BytesIO(b"".join(chunks))).read("a") == data


def test_labels_are_published_only_after_the_final_board(folder, challenge, staff):
    def published():
        return set(Dataset.objects.values_list("public_labels", flat=True))

    assert "Publish the labels" not in staff.get(tool(challenge, "change")).text
    assert "final board" in staff.post(tool(challenge, "publish"), {"name": "harbour"}, follow=True).text
    with pytest.raises(CommandError, match="final board"):
        command("publish_labels", "harbour", "--yes")
    close(challenge)
    assert "nothing was done" in staff.post(tool(challenge, "publish"), {"name": "yes"}).text
    with pytest.raises(CommandError, match="add --yes"):
        command("publish_labels", "harbour")
    assert published() == {False}
    staff.post(tool(challenge, "publish"), {"name": "harbour"})
    assert published() == {True}
    assert command("publish_labels", "harbour") == "The labels of harbour are public.\n"

    ships = loading.load(load_dataset(folder.data))
    folder.load(name="again")
    asked = staff.get(f"/admin/ssdd/dataset/{ships.pk}/publish/").text
    assert "again has some of the same test images" in asked
    assert "shows their labels to everyone" in staff.get(tool(Challenge.objects.first(), "change")).text


def test_staff_need_the_right_for_each_tool(folder, challenge, alice):
    team, clerk, browser = teams.join(alice, challenge), make_user("clerk", is_staff=True), Client()
    clerk.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    browser.force_login(clerk)
    page = phase_page(challenge)
    for address in (page, *(tool(challenge, name) for name in ("export", "publish", "remove"))):
        assert browser.post(address, {"name": "harbour", **closing_on(9)}).status_code == 403
    browser.post(TEAMS, {"action": "disqualify", "_selected_action": team.pk, "post": "yes", "reason": "A"})
    assert Team.objects.get().disqualified_at is None
    assert tool(challenge, "export") not in browser.get(tool(challenge, "change")).text

    clerk.user_permissions.set(Permission.objects.filter(codename="change_challenge"))
    assert tool(challenge, "export") in browser.get(tool(challenge, "change")).text
    browser.post(page, fields_of(browser.get(page), "closes_0") | closing_on(9))
    assert browser.post(tool(challenge, "remove"), {"name": "harbour"}).status_code == 403
    assert (Phase.objects.get().closes, Challenge.objects.count()) == (day(9), 1)
