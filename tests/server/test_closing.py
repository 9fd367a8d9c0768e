"""A challenge's deadline, its close and its final board."""
# ruff: noqa: F811

from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.db.models import F
from django.utils import timezone

from ssdd_eval import load_dataset
from ssdd_server.errors import Forbidden, Unavailable
from ssdd_server.models import Challenge, Evaluation, PendingUpload, Submission, Team
from ssdd_server.services import (
    accounts,
    arrivals,
    challenge_data,
    closing,
    entries,
    finals,
    rescoring,
    submit,
    teams,
)
from tests.server.challenges import DAY, HOUR, close, let_pass, pass_deadline
from tests.server.entrants import challenge, people, rows, team_up  # noqa: F401
from tests.server.fixtures import find_board, score_all
from tests.server.helpers import Api, uploads, with_moved_boxes
from tests.server.small_sets import detections

FINAL = "harbour-final"


def stage():
    return Api().get("/api/v1/challenges/harbour").json()["stage"]


def sources():
    """The upload behind each row of the final board, in order."""
    return [Submission.objects.get(pk=row["id"]).source_id for row in rows(FINAL)]


@pytest.fixture
def ann(challenge, people):
    challenge.phases.update(daily_quota=9)
    for one in people:
        one.call("post", "join")
    return people[0]


def test_an_early_or_late_upload_is_told_when_and_each_phase_has_its_own_quota(challenge, people):
    ann = people[0]
    ann.call("post", "join")
    now = timezone.now()
    challenge.phases.update(closes=now + HOUR)
    last = challenge.phases.create(name="last", opens=now + 3 * HOUR, closes=now + DAY, daily_quota=1)
    first, _ = ann.enter(key="first"), ann.enter(3)
    assert f"Try again in 3 h 0 min, at {last.opens:%Y-%m-%d %H:%M}" in ann.refused(429)
    let_pass(challenge, 2 * HOUR)
    assert (stage(), "when the phase last opens, at 20" in ann.refused(403)) == ("paused", True)
    let_pass(challenge, 2 * HOUR)
    ann.enter(5)
    ann.refused(429)
    pass_deadline(challenge)
    assert "Harbour closed at 20" in ann.refused(403)
    assert ann.send(key="first").json()["id"] == first
    assert "deadline was" in people[1].call("post", "join", 403)["detail"]
    assert "can no longer change" in ann.call("put", "team/picks", 422, ids=[first])["detail"]
    ann.call("post", "leave", 422)
    assert ann.delete(f"/api/v1/submissions/{first}").status_code == 403


def test_a_challenge_for_models_refuses_files(ann):
    Challenge.objects.update(accepts="models")
    assert "as an ONNX file" in ann.refused(422)


def test_the_close_waits_for_an_upload_whose_last_byte_came_in_time(challenge, ann):
    deadline = pass_deadline(challenge).deadline

    def send(arrived_at, key=""):
        file, board = ContentFile(detections(ann.folder), "a.json"), find_board("harbour", "bbox")
        return submit.submit(
            ann.user, board, file, {"method": "Net"}, arrived_at=arrived_at, idempotency_key=key
        )

    in_time = deadline - timedelta(microseconds=1)
    noted = arrivals.note_waiting([arrivals.Arrival(in_time, "key")], [])
    closing.advance()
    assert "still waiting for its turn" in ann.refused(503, key="key")
    with pytest.raises(Forbidden, match="closed at"):
        send(deadline)
    entry = send(in_time, "key")
    assert ann.send(key="key").json()["id"] == entry.pk
    arrivals.note_waiting([], noted)
    closing.advance()  # it has no public score yet
    assert Challenge.objects.get().closed_at is None
    close(challenge)
    assert sources() == [entry.pk]
    with pytest.raises(Forbidden, match="could not take it"):
        send(in_time)


def test_an_upload_that_the_server_failed_keeps_its_time_if_it_is_sent_again(challenge, ann, monkeypatch):
    def busy(*_):
        raise Unavailable("Busy.", 5)

    with monkeypatch.context() as patch:
        patch.setattr(submit, "read_file", busy)
        for key in ("again", "never again"):
            ann.refused(503, key=key)
    challenge.phases.update(closes=timezone.now())
    let_pass(challenge, 2 * closing.GRACE)
    ann.refused(403, shift=1, key="again")  # another file
    ann.refused(403, key="another key")
    entry = ann.enter(key="again")
    closing.advance()
    assert Challenge.objects.get().closed_at is None
    assert PendingUpload.objects.update(expires_at=timezone.now()) == 1
    close(challenge)
    assert sources() == [entry]


def test_picks_count_and_the_best_other_entries_fill_the_places_left(challenge, people, ann):
    ben, cai = people[1:]
    best, _repeat, second, bad, worst = (ann.enter(shift) for shift in (0, 0, 4, 9, 14))
    others = [ben.enter(2), cai.enter(6)]

    def final(team):
        return {entry["id"] for entry in team["entries"] if entry["final"]}

    assert final(ann.team) == {best, second}
    assert final(ann.call("put", "team/picks", ids=[bad])) == {bad, best}
    assert "limit is 2" in ann.call("put", "team/picks", 422, ids=[best, bad, worst])["detail"]
    assert "has no entry" in ann.call("put", "team/picks", 422, ids=others[:1])["detail"]
    finals.pick(ann.user, Submission.objects.get(pk=worst), True)
    assert not Evaluation.objects.filter(version__snapshot__dataset__is_final=True).exists()

    pass_deadline(challenge)
    closing.advance()
    score_all()
    hidden = Submission.objects.get(source=bad).pk
    assert (stage(), ann.get(f"/api/v1/submissions/{hidden}").status_code) == ("closing", 404)
    assert "appears after its deadline" in ann.get(f"/api/v1/leaderboards/{FINAL}/bbox").json()["detail"]
    closing.advance()
    assert (stage(), final(ann.team), sources()) == ("finished", {bad, worst}, [*others, bad])
    assert [(row["team"], row["rank"], row["public_rank"]) for row in rows(FINAL)] == [
        ("ben", 1, 2),
        ("cai", 2, 3),
        ("ann", 3, 1),
    ]
    assert all(row["interval"] for row in rows(FINAL))
    assert ann.upload(b"[]", dataset=FINAL).status_code == 403
    assert ann.get("/api/v1/submissions").json()["total"] == 5


def test_a_deadline_that_moves_before_the_close_opens_the_challenge_again(challenge, ann):
    stale = pass_deadline(challenge)
    assert closing.can_close(stale)
    challenge.phases.update(closes=F("closes") + DAY)
    closing.close(challenge.pk)
    ann.enter()
    assert stage() == "open"


def test_the_final_board_follows_what_the_staff_do_after_the_close(challenge, people, ann, store):
    first, second, third = (one.enter(shift) for one, shift in zip(people, (0, 4, 9), strict=True))
    spare = ann.enter(6)
    entries.hold_all(Submission.objects.filter(pk=first))
    (store / "uploads" / third).rename(store / "lost")
    close(challenge)
    board = find_board(FINAL, "bbox")
    assert (sources(), [team.name for team in finals.unranked(board)]) == ([second, spare], ["ann", "cai"])

    entries.review(Submission.objects.get(pk=first), release=True, note="")
    (store / "lost").rename(store / "uploads" / third)
    rescoring.start(Submission.objects.all(), "all")
    score_all()
    assert (sources(), finals.unranked(board)) == ([first, second, third], [])

    teams.disqualify(Team.objects.get(name="ann"), "Hand-made labels.")
    assert [(row["team"], row["rank"], row["public_rank"]) for row in rows(FINAL)] == [
        ("ben", 1, 1),
        ("cai", 2, 2),
    ]
    teams.reinstate(Team.objects.get(name="ann"))
    ann.change(first, paper_url="https://example.org/paper")
    assert rows(FINAL)[0]["details"]["paper_url"] == "https://example.org/paper"


def test_corrected_labels_choose_each_teams_row_again_on_both_boards(challenge, people, ann):
    on_old_labels, on_new_labels, other = ann.enter(0), ann.enter(9), people[1].enter(3)
    close(challenge)
    assert (sources(), rows()[0]["id"]) == ([on_old_labels, other], on_old_labels)
    corrected = with_moved_boxes(load_dataset(ann.folder, "harbour"), 9)
    with challenge_data.loading(challenge, corrected, ["bbox"]):
        pass
    rescoring.start(rescoring.stale_entries(), "corrected")
    score_all()
    rescoring.advance()
    assert sources() == [row["id"] for row in rows()] == [on_new_labels, other]


def test_deleting_a_final_entry_keeps_the_upload_and_deleting_an_account_leaves_the_others(
    challenge, people, ann, store, django_capture_on_commit_callbacks
):
    ben, cai = people[1:]
    team_up(ann, ben)
    best, second, third = ann.enter(0), ben.enter(4), cai.enter(9)
    close(challenge)
    with django_capture_on_commit_callbacks(execute=True):
        entries.delete_all(Submission.objects.filter(source=best))
        assert sources() == [second, third]
        accounts.delete(cai.user)
    assert (sources(), uploads(store)) == ([second], sorted([best, second]))


def test_a_challenge_that_nobody_entered_finishes(challenge, ann):
    close(challenge)
    assert (stage(), rows(FINAL)) == ("finished", [])
