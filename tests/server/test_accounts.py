import io
import json
import re
import zipfile

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.core import mail
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.test import Client

from ssdd_server.models import Evaluation, Token, Usage
from ssdd_server.services import accounts
from tests.server.fixtures import enter, make_user
from tests.server.helpers import board_rows, uploads

SIGN_UP = {"username": "mia", "password1": "a staple in the stable", "password2": "a staple in the stable"}


def test_without_mail_an_account_works_and_a_reset_says_whom_to_ask(client, board):
    assert client.post("/accounts/signup/", SIGN_UP, follow=True).context["user"].username == "mia"
    assert client.get("/submit/").status_code == 200
    assert "sends no e-mail" in client.get("/accounts/password/reset/").text
    assert mail.outbox == []


def test_without_mail_no_page_says_that_any_was_sent(client, alice):
    client.force_login(alice)
    pages = [
        client.post("/accounts/email/", {"email": "alice@example.org", action: ""}, follow=True)
        for action in ("action_add", "action_send")
    ]
    pages += [client.get("/accounts/confirm-email/"), client.get("/accounts/password/reset/done/")]
    for page in pages:
        assert not re.search(r"\bsent\b|re-send", page.text, re.IGNORECASE)
        assert "sends no e-mail" in page.text


def test_without_mail_a_registered_address_is_not_given_away(board):
    for name in ("mia", "noor"):
        fields = SIGN_UP | {"username": name, "email": "mia@example.org"}
        assert Client().post("/accounts/signup/", fields).status_code == 302


def sign_in(login, password):
    return Client().post("/accounts/login/", {"login": login, "password": password})


def test_a_lock_out_says_how_long_it_lasts_and_ends_with_any_new_password(alice):
    for _ in range(5):
        sign_in("alice", "a guess")
    assert "Wait 5 minutes" in sign_in("Alice", "correct horse").text
    alice.set_password("set by the staff")
    alice.save()
    assert sign_in("alice", "set by the staff").status_code == 302


def test_claiming_an_address_does_not_clear_the_guesses_at_its_owner(db):
    claimant, _ = (make_user(name, email="mia@example.org") for name in ("eve", "mia"))
    for _ in range(5):
        sign_in("mia@example.org", "a guess")
    claimant.set_password("another")
    claimant.save()
    assert "Too many" in sign_in("mia@example.org", "a guess").text


def test_an_operator_who_is_locked_out_gets_back_in(db, settings, capsys):
    settings.SSDD_SENDS_MAIL, settings.ACCOUNT_EMAIL_VERIFICATION = True, "mandatory"
    make_user("root", email="mistyped@example.org", is_active=False, is_superuser=True)
    for _ in range(5):
        sign_in("root", "a guess")
    with pytest.raises(CommandError, match="administrators are: root"):
        call_command("recover_account", "admin")

    call_command("recover_account", "Root", "--admin")
    password = re.search(r"Password: (\S+)", capsys.readouterr().out)[1]
    client = Client()
    client.post("/accounts/login/", {"login": "root", "password": password})
    assert client.get("/admin/auth/user/").status_code == 200


def test_recovering_an_account_gives_it_no_rights_and_leaves_the_stand_ins_alone(alice):
    call_command("recover_account", "alice")
    assert not User.objects.get().is_staff
    with pytest.raises(CommandError, match="no account"):
        call_command("recover_account", accounts.reference_owner().username)


def test_an_export_lists_every_address(client, alice):
    client.force_login(alice)
    for address in ("first@example.org", "second@example.org"):
        client.post("/accounts/email/", {"email": address, "action_add": ""})
    with zipfile.ZipFile(io.BytesIO(client.post("/accounts/data/export/").getvalue())) as archive:
        account = json.loads(archive.read("account.json"))
    assert [one["email"] for one in account.get("addresses", [])] == [
        "first@example.org",
        "second@example.org",
    ]


def test_an_export_holds_the_owners_files_and_scores_and_nobody_elses(client, board, alice, bob, sample):
    mine = enter(alice, board, sample, public=False)
    enter(bob, board)
    client.force_login(alice)
    with zipfile.ZipFile(io.BytesIO(client.post("/accounts/data/export/").getvalue())) as archive:
        folder = f"submissions/{mine.pk}"
        names = ["account.json", f"{folder}/submission.json", f"{folder}/upload-predictions.json"]
        assert archive.namelist() == names
        account, entry, upload = map(archive.read, names)
    assert (json.loads(account)["username"], upload) == ("alice", sample)
    assert json.loads(entry)["evaluations"][0]["report"] == mine.evaluation.result.full_report


@pytest.mark.django_db(transaction=True)
def test_deleting_an_account_takes_all_of_it_and_nothing_else(
    api, board, alice, bob, staff, store, demo, sample
):
    enter(alice, board)
    images = [
        {"id": id, "file_name": name}
        for id, name in zip(demo.test.ids.tolist(), demo.test.names, strict=True)
    ]
    id_map = SimpleUploadedFile("map.json", json.dumps({"images": images}).encode())
    assert api.upload(sample, id_map=id_map).status_code == 202
    theirs = enter(bob, board)
    staff.post(f"/admin/auth/user/{alice.pk}/delete/", {"post": "yes"})
    assert ([row["id"] for row in board_rows()], uploads(store)) == ([theirs.pk], [theirs.pk])
    assert (Evaluation.objects.count(), Usage.objects.count(), Token.objects.count()) == (1, 1, 0)

    make_user("second", is_staff=True, is_superuser=True)
    accounts.delete(User.objects.get(username="root"))
    assert list(LogEntry.objects.values_list("user__username", "object_repr")) == [("Former staff", "alice")]


def test_the_last_administrator_is_told_why_the_account_stays(staff):
    staff.post("/accounts/reauthenticate/", {"password": "correct horse"})
    page = staff.post("/accounts/delete/", {"username": "root"})
    assert (page.status_code, User.objects.filter(username="root").exists()) == (200, True)
    assert "administrator" in page.context["form"].non_field_errors()[0]
