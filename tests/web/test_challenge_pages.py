"""A challenge's pages in each of its states, and a team's forms when they come twice or late."""

import pytest
from django.contrib.messages import get_messages
from django.core.files.uploadedfile import SimpleUploadedFile

from ssdd_eval import load_dataset
from ssdd_server.models import Submission
from ssdd_server.services import closing, teams
from tests.server.challenges import DAY, close, let_pass, make_challenge, pass_deadline
from tests.server.fixtures import enter, find_board, make_user, score_all
from tests.server.small_sets import detections, write_set
from tests.web.filling import fields_of, strict_client
from tests.web.pages import AWKWARD_NAMES, parse, read

PAGE, TEAM, JOIN = (f"/challenges/harbour/{part}" for part in ("", "team/", "join/"))
FORM = "/submit/?dataset=harbour"
PUBLIC, FINAL = "/leaderboards/harbour/bbox/", "/leaderboards/harbour-final/bbox/"


@pytest.fixture
def folder(tmp_path):
    return write_set(tmp_path / "set", pixels="p")


@pytest.fixture
def challenge(store, folder):
    return make_challenge(load_dataset(folder, "harbour"), daily_quota=2, final_entries=1, team_size=2)


def get(client, path):
    return parse(client.get(path))


def notices(response):
    return " ".join(notice.text for notice in parse(response).all(role="status"))


def press(client, page, path=TEAM, **button):
    """Sends a button or a field of a page that may be old."""
    sent = {name: value for name, value in fields_of(page).items() if name in ("csrfmiddlewaretoken", "team")}
    return client.post(path, sent | button, follow=True)


def test_a_site_without_challenges_says_so(client, board):
    assert "No challenge is running" in read(client, "/challenges/").text
    assert not read(client, "/").all(id="challenges")
    assert {client.get(PAGE + part).status_code for part in ("", "status/")} == {404}


def test_each_stage_says_what_comes_next(client, owner, alice, challenge):
    def stage():
        shown = get(client, PAGE).one(id="stage").text
        assert shown in get(client, "/challenges/").text and shown in get(client, "/").text
        assert shown in get(client, PUBLIC).text and shown in get(owner, TEAM).text
        return shown

    def why_not():
        page = get(owner, FORM)
        assert not page.all("form")
        return page.one(id="why-not").text

    assert "Sign in to join" in get(client, PAGE).one(id="join").text
    assert "not joined" in why_not() and "Download the data" not in get(owner, PAGE).text
    assert owner.get(TEAM).url == PAGE
    teams.join(alice, challenge)
    assert stage().startswith(f"Open It closes on {challenge.deadline.day} {challenge.deadline:%B %Y, %H:%M}")
    assert "Download the data" in get(owner, PAGE).text and "2 of 2 submissions" in get(owner, FORM).text

    let_pass(challenge, -DAY)
    assert stage().startswith("Not open yet It opens on") and "when the phase main opens" in why_not()
    challenge = let_pass(challenge, 12 * DAY)
    challenge.phases.create(
        name="last", opens=challenge.deadline + 2 * DAY, closes=challenge.deadline + 3 * DAY
    )
    assert stage().startswith("Between phases The next phase opens") and "phase last opens" in why_not()

    pass_deadline(challenge)
    assert "final board appears" in stage() and "takes no more" in why_not()
    assert client.get(PAGE + "status/").json() == {"done": False}
    assert not get(owner, TEAM).all("button") and not get(client, PAGE).all(id="join")
    close(challenge)
    assert stage().startswith("Finished It closed") and "No team is on this board" in get(client, FINAL).text
    assert client.get(PAGE + "status/").json() == {"done": True}


def test_the_form_counts_for_the_team_and_keeps_what_a_late_upload_typed(owner, alice, challenge, folder):
    def upload(seed):
        file = SimpleUploadedFile("a.json", detections(folder, seed=seed))
        return owner.post(FORM, {"task": "bbox", "method": "Typed", "file": file})

    team = teams.join(alice, challenge)
    assert not get(owner, FORM).all(name="public")
    answers = [upload(seed) for seed in range(3)]
    assert [answer.status_code for answer in answers] == [302, 302, 429]
    assert team.entries.count() == 2
    assert not any("already arrived" in str(message) for message in get_messages(answers[0].wsgi_request))
    assert "Try again" in get(owner, FORM).one(id="why-not").text
    pass_deadline(challenge)
    late = upload(3)
    assert "closed at" in parse(late, 403).all(role="alert")[0].text
    assert fields_of(late, "method")["method"] == "Typed"


def test_forming_a_team_from_old_pages(alice, challenge):
    bob = make_user("bob")
    hers, his = strict_client(alice), strict_client(bob)
    overview = hers.get(PAGE)
    page, _ = (press(hers, overview, JOIN) for _ in range(2))
    his_own_team = press(his, his.get(PAGE), JOIN)
    assert challenge.teams.count() == 2

    refused = press(hers, page, username="nobody")
    assert "no account 'nobody'" in parse(refused, 422).one(role="alert").text
    assert fields_of(refused, "username")["username"] == "nobody"
    press(hers, page, username="bob")
    old_id = get(his, PAGE).one(name="accept").attrs["value"]
    press(hers, page, withdraw="bob")
    assert "withdrawn" in notices(press(his, his_own_team, JOIN, accept=old_id))
    press(hers, page, username="BOB")
    press(his, his_own_team, JOIN, decline=get(his, TEAM).one(name="decline").attrs["value"])
    assert not get(his, PAGE).all(name="accept")
    press(hers, hers.get(TEAM), username="bob")
    joined = press(his, his_own_team, JOIN, accept=get(his, PAGE).one(name="accept").attrs["value"])
    assert [item.text for item in parse(joined).one(id="members").all("li")] == ["alice", "bob you"]

    assert "nothing was changed" in notices(press(his, his_own_team, leave="yes"))
    his.post(TEAM, fields_of(joined, "name") | {"name": "His name"})
    clash = hers.post(TEAM, fields_of(page, "name") | {"name": "Her name"})
    assert "changed to “His name”" in parse(clash, 422).text
    hers.post(TEAM, fields_of(clash, "name"))
    assert teams.team_of(bob, challenge).name == "Her name"
    assert "You have left" in notices(press(his, joined, leave="yes"))
    assert list(teams.team_of(alice, challenge).members) == [alice]


def test_picks_decide_the_final_board_and_names_stay_text(client, alice, challenge, folder):
    board, hers, users = find_board("harbour", "bbox"), strict_client(alice), [alice, *map(make_user, "bc")]
    for user, name in zip(users, AWKWARD_NAMES, strict=False):
        teams.join(user, challenge)
        teams.rename(user, challenge, name)
    best, weak, rival, _ = (
        enter(user, board, detections(folder, shift), method=f"Shift {shift}")
        for user, shift in zip([alice, *users], (0, 12, 6, 9), strict=True)
    )
    page = hers.get(TEAM)
    assert [row[2] for row in parse(page).one(id="entries").rows()] == [
        "by its score Pick Shift 0",
        "Pick Shift 12",
    ]
    assert "is now picked" in notices(press(hers, page, pick=weak.pk))
    assert "the limit is 1" in notices(press(hers, page, pick=best.pk))
    press(hers, page, pick=rival.pk)
    assert list(Submission.objects.filter(picked=True)) == [weak]
    assert "has rank 1" in get(hers, PUBLIC).one(id="own-rank").text and not get(client, PUBLIC).all(
        id="own-rank"
    )

    pass_deadline(challenge)
    closing.advance()
    score_all()
    assert client.get(FINAL).status_code == 404 and "Final" not in get(hers, TEAM).one(cls="tabs").text
    assert "Final score" not in get(hers, TEAM).text
    closing.advance()
    assert "closed" in notices(press(hers, page, unpick=weak.pk))
    final = get(client, FINAL).one(id="board")
    assert [cell.all("a")[0].text for cell in final.all(cls="method")] == [
        *AWKWARD_NAMES[1:3],
        AWKWARD_NAMES[0],
    ]
    assert [move.text for move in final.all(cls="move")] == ["▲ 1", "▲ 1", "▼ 2"]
    assert [row[1] for row in get(client, PAGE).one(id="final-ranks").rows()][-1] == AWKWARD_NAMES[0]

    teams.disqualify(teams.team_of(alice, challenge), "<b>Two accounts</b>")
    assert "<b>Two accounts</b>" in get(hers, TEAM).one(id="disqualified").text
    assert (
        "Two accounts" not in get(client, FINAL).text and len(get(client, FINAL).one(id="board").rows()) == 2
    )
