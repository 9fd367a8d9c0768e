"""Teams, their one quota and their one row."""
# ruff: noqa: F811

import pytest
from django.utils import timezone

from ssdd_server.errors import Invalid
from ssdd_server.models import Submission, Team
from ssdd_server.services import accounts, quota, teams
from tests.server.challenges import DAY, HOUR, let_pass
from tests.server.entrants import challenge, people, rows, team_up  # noqa: F401


def test_a_team_is_formed_by_invitation_and_keeps_its_size(people):
    ann, ben, cai = people
    assert "ssdd join harbour" in ann.refused(403)
    assert ann.call("post", "join") == ann.call("post", "join") == ann.team
    assert (ann.team["name"], ann.team["members"], ann.team["quota_remaining"]) == ("ann", ["ann"], 2)
    assert ann.call("patch", "team", name=" Sea  Eagles ")["name"] == "Sea Eagles"
    cai.call("post", "join")
    assert "Another team" in cai.call("patch", "team", 422, name="sea eagles")["detail"]
    assert "Control characters" in cai.call("patch", "team", 422, name="a\x1b")["detail"]
    assert "no account" in ann.call("put", "team/invitations/nobody", 422)["detail"]

    for name in ("ben", "BEN", "cai"):
        ann.call("put", f"team/invitations/{name}")
    assert ann.team["invited"] == ["ben", "cai"]
    for_ben, for_cai = ben.invitation, cai.invitation
    cai.call("post", f"invitations/{for_ben}/accept", 422)
    assert ben.call("post", f"invitations/{for_ben}/accept")["members"] == ["ann", "ben"]
    assert "is full" in cai.call("post", f"invitations/{for_cai}/accept", 422)["detail"]
    assert "already accepted" in ann.call("delete", "team/invitations/ben", 422)["detail"]
    cai.call("post", f"invitations/{for_cai}/decline", 204)
    assert ann.team["invited"] == []

    cai.call("put", "team/invitations/ben")
    assert "Leave it first" in ben.call("post", f"invitations/{ben.invitation}/accept", 422)["detail"]
    cai.call("delete", "team/invitations/ben", 204)
    assert ben.call("get", "")["invitations"] == []


def test_the_row_is_the_best_entry_and_only_the_team_sees_the_others(people):
    ann, ben, cai = people
    team_up(ann, ben)
    good, bad = ann.enter(shift=0), ben.enter(shift=9, public=True)
    assert [(row["team"], row["run_ids"]) for row in rows(search="ANN")] == [("ann", [good])]
    assert [one.get(f"/api/v1/submissions/{bad}").status_code for one in people] == [200, 200, 404]
    assert "best entry" in ann.change(good, public=False).json()["detail"]
    assert ann.change(good, method="Renamed").json()["team"] == "ann"
    assert rows()[0]["method"] == "Renamed"
    ben.call("patch", "team", name="Gulls")
    assert rows(search="gull")[0]["team"] == "Gulls"

    report = cai.get(f"/api/v1/submissions/{good}").json()["report"]
    assert (report["errors"], report["curves"]) == ({}, {})
    ann.delete(f"/api/v1/submissions/{good}")
    assert [row["id"] for row in rows()] == [bad]


def test_nothing_gives_quota_back(challenge, people):
    ann, ben, cai = people
    team_up(ann, ben)
    first = ann.enter()
    ben.enter()
    assert "quota of 2 submissions in 24 hours. Try again in 24 h 0 min, at 20" in ann.refused(429)
    assert quota.remaining(ann.user) == 20
    ann.delete(f"/api/v1/submissions/{first}")
    ann.refused(429)
    ben.call("post", "leave", 204)
    assert ben.call("post", "join")["quota_remaining"] == 0
    ben.refused(429)
    accounts.delete(ann.user)
    team_up(cai, ben)
    accounts.delete(ben.user)
    cai.refused(429)
    let_pass(challenge, DAY)
    quota.forget_old()
    assert cai.team["quota_remaining"] == 2


def test_a_merged_team_has_all_the_entries_and_waits_until_one_team_could_have_made_them(challenge, people):
    ann, ben, _ = people
    for one, shift in ((ann, 9), (ben, 0)):
        one.call("post", "join")
        best, _ = one.enter(shift), one.enter(shift + 20)
    team_up(ann, ben)
    assert [(row["team"], row["id"]) for row in rows()] == [("ann", best)]
    assert len(ben.team["entries"]) == 4
    challenge = let_pass(challenge, DAY + HOUR)
    assert "members have made 4 submissions" in ben.refused(429)
    assert ben.team["quota_remaining"] == 0
    let_pass(challenge, DAY)
    assert ben.team["quota_remaining"] == 2
    ben.enter()


def test_teams_cannot_merge_past_what_the_whole_challenge_allows(challenge, people):
    ann, ben, _ = people
    challenge.phases.update(closes=timezone.now() + HOUR)
    for one in (ann, ben):
        one.call("post", "join")
        one.enter()
    ann.enter(3)
    assert "no more before the deadline" in ann.refused(429)
    ann.call("put", "team/invitations/ben")
    answer = ben.call("post", f"invitations/{ben.invitation}/accept", 422)
    assert "Together you have made 3" in answer["detail"]
    assert (len(ben.team["entries"]), len(rows())) == (1, 2)


def test_entries_stay_with_their_team_and_an_empty_team_has_no_row(people):
    ann, ben, _ = people
    team_up(ann, ben)
    earlier = ben.enter(9)
    ben.call("post", "leave", 204)
    ben.call("post", "join")
    later = ben.enter(0)  # of the same owner and method name
    assert [(row["team"], row["run_ids"]) for row in rows()] == [("ben", [later]), ("ann", [earlier])]
    ann.call("post", "leave", 204)
    assert [row["team"] for row in rows()] == ["ben"]
    assert ann.call("post", "join")["entries"][0]["id"] == earlier
    assert len(rows()) == 2


def test_joining_and_leaving_again_and_again_leaves_no_teams_behind(people):
    for _ in range(3):
        assert people[0].call("post", "join")["name"] == "ann"
        people[0].call("post", "leave", 204)
    assert Team.objects.count() == 1


def test_a_disqualified_team_is_told_why_and_cannot_slip_away(people):
    ann, _, cai = people
    ann.call("post", "join")
    ann.enter()
    team = Team.objects.get()
    with pytest.raises(Invalid, match="Give a reason"):
        teams.disqualify(team, " ")
    teams.disqualify(team, "Two accounts.")
    assert rows() == []
    assert "Two accounts." in ann.refused(403)
    ann.call("post", "leave", 403)
    cai.call("post", "join")
    cai.call("put", "team/invitations/ann")
    ann.call("post", f"invitations/{ann.invitation}/accept", 403)
    teams.reinstate(team)
    assert [row["id"] for row in rows()] == [Submission.objects.get().pk]
