import json
import zipfile

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.core import mail
from django.core.files.uploadedfile import SimpleUploadedFile

from ssdd_server.models import Evaluation, Token, Usage
from ssdd_server.services import account_export, accounts
from tests.server.fixtures import enter
from tests.server.helpers import board_rows, uploads
from tests.server.processes import free_port

SIGN_UP = {"username": "mia", "password1": "a staple in the stable", "password2": "a staple in the stable"}


def test_without_mail_an_account_works_and_a_reset_says_whom_to_ask(client, board):
    assert client.post("/accounts/signup/", SIGN_UP, follow=True).context["user"].username == "mia"
    assert client.get("/submit/").status_code == 200
    assert "sends no e-mail" in client.get("/accounts/password/reset/").text
    assert mail.outbox == []


def test_a_mail_server_that_is_down_is_named(client, board, settings):
    settings.ACCOUNT_EMAIL_VERIFICATION = "mandatory"
    settings.ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*", "password2*"]
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    page = client.post("/accounts/signup/", SIGN_UP | {"email": "mia@example.org"}, follow=True)
    assert (page.status_code, "could not be sent" in page.text) == (200, True)


def test_an_export_holds_the_owners_files_and_scores_and_nobody_elses(board, alice, bob, sample):
    mine = enter(alice, board, sample, public=False)
    enter(bob, board)
    with account_export.export(alice) as file, zipfile.ZipFile(file) as archive:
        folder = f"submissions/{mine.pk}"
        names = ["account.json", f"{folder}/submission.json", f"{folder}/upload-predictions.json"]
        assert archive.namelist() == names
        account, entry, upload = map(archive.read, names)
    assert (json.loads(account)["username"], upload) == ("alice", sample)
    assert json.loads(entry)["evaluations"][0]["report"] == mine.evaluation.result.report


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

    accounts.delete(User.objects.get(username="root"))
    assert list(LogEntry.objects.values_list("user__username", "object_repr")) == [("Former staff", "alice")]
