"""What staff do to entries and accounts: from pages that have gone stale, and to many rows at once."""

import pytest
from allauth.account.models import EmailAddress
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group, Permission, User
from django.db import connection
from django.db.models import OuterRef, Subquery
from django.test import Client

from ssdd_server.models import Evaluation, ReportedResult, Score, Submission
from ssdd_server.models.submissions import new_id
from ssdd_server.services import accounts, entries
from tests.server.fixtures import enter, make_user
from tests.server.helpers import board_rows
from tests.web.filling import fields_of

ENTRIES, QUEUE, USERS = "/admin/ssdd/submission/", "/admin/ssdd/heldsubmission/", "/admin/auth/user/"


def act(staff, address, action, rows, page=None, *, across=False, **typed):
    """Choose an action on a list, and agree on the page that asks."""
    chosen = {"action": action, "_selected_action": [row.pk for row in rows], "select_across": int(across)}
    sent = fields_of(page or staff.get(address), "action") | chosen | {"index": 0}
    answer = staff.post(address, sent, follow=True)
    if not answer.redirect_chain:
        answer = staff.post(address, fields_of(answer, "post") | typed, follow=True)
    return answer


def holds():
    return list(Submission.objects.order_by("created_at").values_list("hold", flat=True))


def more_runs(entry, count):
    """Copies of a scored entry, with the rows that a board reads."""
    row = Submission.objects.filter(pk=entry.pk).values().get() | {
        "evaluation_id": None,
        "idempotency_key": "",
    }
    runs = Submission.objects.bulk_create(
        Submission(**row | {"id": (id := new_id()), "file": f"uploads/{id}"}) for _ in range(count)
    )
    scored = {"version": entry.board.version, "ranking_value": 0.1}
    jobs = Evaluation.objects.bulk_create(
        Evaluation(submission=run, status="scored", **scored) for run in runs
    )
    Score.objects.bulk_create(
        Score(evaluation=job, subset="all", metrics={"AP": 0.1, "AP_ci": None}) for job in jobs
    )
    Submission.objects.update(
        evaluation=Subquery(Evaluation.objects.filter(submission=OuterRef("pk")).values("pk"))
    )


def test_saving_an_entry_keeps_what_its_owner_changed_meanwhile(board, alice, api, staff):
    entry = enter(alice, board)
    stale = fields_of(staff.get(address := f"{ENTRIES}{entry.pk}/change/"), "backbone")
    api.change(entry.pk, public=False, authors="A. Author")
    staff.post(address, stale | {"backbone": "ResNet-50"})
    entry.refresh_from_db()
    assert (entry.public, entry.authors, entry.backbone) == (False, "A. Author", "ResNet-50")


def test_every_other_form_keeps_what_a_colleague_changed_meanwhile(board, alice, staff):
    paper = ReportedResult.objects.create(board=board, method="Net", source="A paper")
    mail = EmailAddress.objects.create(user=alice, email="alice@example.org")
    for row, theirs, mine in (
        (alice, {"is_active": False}, {"first_name": "Alice"}),
        (paper, {"metrics": {"AP": 0.5}}, {"note": "Table 2"}),
        (mail, {"verified": True}, {"email": "a@example.org"}),
        (Group.objects.create(name="Reviewers"), {"name": "Moderators"}, {}),
    ):
        address = f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/change/"
        stale, stored = fields_of(staff.get(address), "_save"), type(row).objects.filter(pk=row.pk)
        stored.update(**theirs)
        assert staff.post(address, stale | mine).status_code == 302
        assert stored.values(*theirs, *mine).get() == theirs | mine


@pytest.mark.parametrize("action", ["hold_for_review", "reject", "delete_selected"])
def test_an_action_from_a_stale_list_is_refused_whole(board, alice, staff, action):
    rows = [enter(alice, board, scored=False) for _ in range(2)]
    stale = staff.get(ENTRIES)
    entries.review(rows[0], release=True, note="A colleague has looked.")
    answer = act(staff, ENTRIES, action, rows, stale, reason="Spam")
    assert (holds(), LogEntry.objects.count()) == (["released", "none"], 0)
    assert "has changed since" in answer.text


def test_a_stale_page_does_not_delete_an_entry_that_has_changed(board, alice, api, staff):
    entry = enter(alice, board, scored=False)
    stale = fields_of(staff.get(address := f"{ENTRIES}{entry.pk}/delete/"), "post")
    api.change(entry.pk, method="Mended")
    refusal = staff.post(address, stale, follow=True)
    assert Submission.objects.count() == 1
    staff.post(address, fields_of(refusal, "post"))
    assert Submission.objects.count() == 0


def test_several_entries_of_one_owner_are_rejected_at_once_and_released_again(board, staff):
    spam, lab = make_user("spam"), make_user("spamlab")
    rows = [enter(owner, board, method=name) for owner, name in ((spam, "A"), (spam, "B"), (lab, "C"))]
    assert set(staff.get(f"{ENTRIES}?owner=spam").context["cl"].queryset) == set(rows[:2])
    assert "This field is required" in act(staff, ENTRIES, "reject", rows, reason=" ").text
    act(staff, f"{ENTRIES}?owner=spam", "reject", rows[:1], across=True, reason="Advertising")
    assert ([row["method"] for row in board_rows()], holds()) == (["C"], ["rejected", "rejected", "none"])
    assert [entry.review_note for entry in spam.submissions.all()] == ["Advertising"] * 2
    assert [line.change_message for line in LogEntry.objects.all()] == ["rejected: Advertising"] * 2
    act(staff, f"{QUEUE}?decided=yes", "release", rows[:2], reason="A mistake")
    assert len(board_rows()) == 3


def test_staff_who_may_only_look_are_offered_no_action(board, alice):
    entry, viewer = enter(alice, board, scored=False), make_user("viewer", is_staff=True)
    viewer.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    (client := Client()).force_login(viewer)
    for address in (ENTRIES, QUEUE, USERS, "/admin/ssdd/board/", "/admin/ssdd/rescore/"):
        assert client.get(address).context["action_form"] is None
    client.post(ENTRIES, {"action": "reject", "_selected_action": [entry.pk], "post": "yes", "reason": "No"})
    assert holds() == ["none"]


def test_one_action_suspends_a_user_with_their_entries_and_tokens(board, alice, bob, api, staff):
    (session := Client()).force_login(alice)
    enter(alice, board)
    theirs = enter(bob, board)
    act(staff, USERS, "suspend", [alice], reason="Advertising")
    assert [row["id"] for row in board_rows()] == [theirs.pk]
    assert session.get("/submit/").status_code == 302
    User.objects.update(is_active=True)
    assert (api.get("/api/v1/me").status_code, holds()) == (401, ["rejected", "none"])


@pytest.mark.parametrize("action", ["suspend", "delete_selected"])
def test_selecting_all_does_not_take_in_a_user_who_came_later(staff, action):
    spam = make_user("spam")
    stale = staff.get(address := f"{USERS}?q=spam")
    make_user("spamlab")
    assert (
        "has signed up since" in act(staff, address, action, [spam], stale, across=True, reason="Spam").text
    )
    assert User.objects.filter(is_active=True).count() == 3


@pytest.mark.parametrize("action", ["hold_for_review", "delete_selected", "delete the account"])
def test_many_runs_are_handled_together(board, alice, bob, staff, action):
    """More of them than a request may have fields."""
    more_runs(entry := enter(alice, board), 1100)
    theirs = enter(bob, board)
    queries = []

    def count(execute, sql, *rest):
        queries.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(count):
        if action == "delete the account":
            staff.post(f"{USERS}{alice.pk}/delete/", {"post": "yes"})
        else:
            act(staff, f"{ENTRIES}?q=alice", action, [entry], across=True)
    assert [row["id"] for row in board_rows()] == [theirs.pk]
    assert Submission.objects.count() == (1102 if action == "hold_for_review" else 1)
    assert 0 < len(queries) < 300


@pytest.mark.parametrize("step", ["is_active", "is_staff", "is_superuser", "delete", "suspend", "password"])
def test_the_only_administrator_cannot_lock_themselves_out(staff, step):
    root = User.objects.get()

    def take_step():
        address = f"{USERS}{root.pk}/"
        if step == "delete":
            return staff.post(f"{address}delete/", {"post": "yes"}, follow=True)
        if step == "suspend":
            return act(staff, USERS, "suspend", [root], reason="Leaving")
        if step == "password":
            return staff.post(
                f"{address}password/", {"usable_password": "false", "unset-password": 1}, follow=True
            )
        fields = fields_of(staff.get(f"{address}change/"), "_save")
        del fields[step]
        return staff.post(f"{address}change/", fields, follow=True)

    def has_access():
        rights = {"is_active": True, "is_staff": True, "is_superuser": True}
        return User.objects.filter(pk=root.pk, password=root.password, **rights).exists()

    make_user("former", is_staff=True, is_superuser=True, is_active=False)
    refusal = take_step()
    assert (has_access(), "only administrator" in refusal.text) == (True, True)
    make_user("second", is_staff=True, is_superuser=True)
    take_step()
    assert not has_access()


@pytest.mark.parametrize("action", ["suspend", "delete_selected"])
def test_all_administrators_cannot_go_at_once(staff, action):
    make_user("second", is_staff=True, is_superuser=True)
    act(staff, USERS, action, User.objects.all(), reason="Leaving")
    assert User.objects.filter(is_active=True).count() == 2


def test_a_site_whose_administrator_is_deactivated_makes_another_at_its_start(db):
    make_user("admin", is_staff=True, is_superuser=True, is_active=False)
    assert accounts.create_first_administrator() is not None
    assert accounts.create_first_administrator() is None
