"""Each form, sent twice. A browser that clicks again in time never sees the first answer."""

import pickle
import re
from base64 import b64decode
from copy import deepcopy

import pytest
from allauth.account.forms import default_token_generator
from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from allauth.account.utils import user_pk_to_url_str
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection

from ssdd_eval.datasets import sample_predictions
from ssdd_server.models import ReportedResult, Rescore, Submission, Token
from ssdd_server.services import tokens
from tests.server.fixtures import enter, make_user
from tests.web.filling import fields_of, strict_client
from tests.web.pages import parse

PASSWORD = "a staple in the stable"
NEW_PASSWORD = {"password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture(params=["first answer dropped", "first answer followed"])
def twice(request):
    """Sends a form twice, and returns the page on which the second click ends."""

    def send(client, path, fields, file=None):
        def click():
            files = {"file": SimpleUploadedFile("predictions.json", file)} if file else {}
            return client.post(path, fields | files, follow=True)

        cookies = deepcopy(client.cookies)
        first = click()
        if request.param == "first answer dropped":
            client.cookies = cookies
        second = click()
        assert (second.status_code, second.redirect_chain) == (200, first.redirect_chain)
        return second

    return send


@pytest.fixture
def signed_in(alice):
    return strict_client(alice)


def test_signing_up_out_and_in(twice, board):
    client, path = strict_client(), "/accounts/signup/"
    page = twice(client, path, fields_of(client.get(path)) | {"username": "mia", **NEW_PASSWORD})
    assert page.context["user"].username == "mia"
    page = twice(client, "/accounts/logout/", fields_of(client.get("/accounts/logout/")))
    assert page.context["user"].is_anonymous
    fields = fields_of(client.get("/accounts/login/")) | {"login": "mia", "password": PASSWORD}
    assert twice(client, "/accounts/login/", fields).context["user"].username == "mia"


def test_changing_a_password(twice, signed_in, alice):
    path = "/accounts/password/change/"
    fields = fields_of(signed_in.get(path)) | {"oldpassword": "correct horse", **NEW_PASSWORD}
    page = twice(signed_in, path, fields)
    assert (page.context["user"], "successfully changed" in page.text) == (alice, True)


def test_setting_a_forgotten_password(twice, alice):
    client = strict_client()
    key = f"{user_pk_to_url_str(alice)}-{default_token_generator.make_token(alice)}"
    form = client.get(f"/accounts/password/reset/key/{key}/", follow=True)
    page = twice(client, form.request["PATH_INFO"], fields_of(form) | NEW_PASSWORD)
    assert "Bad Token" not in page.text
    assert User.objects.get().check_password(PASSWORD)


def test_submitting_and_deleting(twice, signed_in, board, demo):
    fields = fields_of(signed_in.get("/submit/")) | {"method": "MyNet"}
    twice(signed_in, "/submit/", fields, sample_predictions(demo, "bbox"))
    path = Submission.objects.get().get_absolute_url() + "delete/"
    assert "are deleted" in twice(signed_in, path, fields_of(signed_in.get(path))).text


def test_making_and_revoking_a_token(twice, signed_in, alice):
    path = "/accounts/tokens/"
    page = twice(signed_in, path, fields_of(signed_in.get(path)) | {"name": "laptop"})
    assert (Token.objects.count(), tokens.authenticate(parse(page).one(id="secret").text)) == (1, alice)
    page = twice(signed_in, f"{path}{Token.objects.get().pk}/revoke/", fields_of(page))
    assert "“laptop” no longer works" in page.text


def test_confirming_an_address_and_deleting_the_account(twice, signed_in, alice, board):
    address = EmailAddress.objects.create(user=alice, email="alice@example.org")
    path = f"/accounts/confirm-email/{EmailConfirmationHMAC(address).key}/"
    assert "You have confirmed" in twice(signed_in, path, fields_of(signed_in.get(path))).text

    path = "/accounts/reauthenticate/?next=/accounts/delete/"
    page = twice(signed_in, path, fields_of(signed_in.get(path)) | {"password": "correct horse"})
    assert (
        "are deleted" in twice(signed_in, "/accounts/delete/", fields_of(page) | {"username": "alice"}).text
    )


def test_the_admins_forms_and_actions(twice, board, alice):
    staff = strict_client(make_user("root", is_staff=True, is_superuser=True))
    path = "/admin/ssdd/reportedresult/add/"
    row = {"board": board.pk, "method": "Net", "source": "A paper", "AP": 0.5}
    twice(staff, path, fields_of(staff.get(path), "method") | row)
    assert ReportedResult.objects.filter(method="Net").count() == 1

    path, chosen = (
        "/admin/ssdd/submission/",
        {"action": "rescore", "_selected_action": enter(alice, board).pk},
    )
    twice(staff, path, fields_of(staff.get(path), "action") | chosen)
    assert Rescore.objects.count() == 1


def test_a_form_that_is_meant_again_works_again(signed_in, board, alice, demo):
    entry = enter(alice, board, public=False)
    one_page = fields_of(signed_in.get(entry.get_absolute_url()))
    for public in ("yes", "no", "yes"):
        signed_in.post(entry.get_absolute_url() + "publish/", one_page | {"public": public})
        assert Submission.objects.get().public == (public == "yes")

    for _ in range(2):
        signed_in.post(
            "/accounts/tokens/", fields_of(signed_in.get("/accounts/tokens/"), "name") | {"name": "a"}
        )
    assert Token.objects.count() == 2

    files = [b"[", sample_predictions(demo, "bbox", 1), sample_predictions(demo, "bbox", 2)]
    fields = one_page | {"task": "bbox", "method": "Again"}
    answers = [
        signed_in.post("/submit/", fields | {"file": SimpleUploadedFile("a.json", data)}) for data in files
    ]
    assert [answer.status_code for answer in answers] == [422, 302, 302]
    assert Submission.objects.filter(method="Again").count() == 2


def test_the_same_wrong_password_counts_each_time(alice):
    client = strict_client()
    fields = fields_of(client.get("/accounts/login/")) | {"login": "alice", "password": "a guess"}
    pages = [client.post("/accounts/login/", fields).text for _ in range(6)]
    assert ["Too many" in page for page in pages] == [False] * 5 + [True]


def test_an_answer_goes_only_to_the_browser_that_asked(signed_in, board):
    fields = fields_of(signed_in.get("/accounts/tokens/")) | {"name": "laptop"}
    signed_in.post("/accounts/tokens/", fields)
    for other in (strict_client(), strict_client(make_user("bob"))):
        assert other.post("/accounts/tokens/", fields).status_code == 403
        other.cookies["csrftoken"] = signed_in.cookies["csrftoken"].value  # the next user of that computer
        shown = re.findall(r"ssdd_[\w-]{43}", other.post("/accounts/tokens/", fields, follow=True).text)
        assert "alice" not in [tokens.authenticate(secret).username for secret in shown]


def test_no_password_or_token_is_kept(alice):
    def everything_kept():
        with connection.cursor() as cursor:
            rows = cursor.execute("SELECT cache_key, value FROM ssdd_forms").fetchall()
        assert rows
        return str([(key, pickle.loads(b64decode(value))) for key, value in rows])

    client = strict_client()
    fields = fields_of(client.get("/accounts/login/")) | {"login": "alice", "password": "correct horse"}
    client.post("/accounts/login/", fields)
    assert "horse" not in everything_kept()
    fields = fields_of(client.get("/accounts/tokens/")) | {"name": "laptop"}
    secret = parse(client.post("/accounts/tokens/", fields, follow=True)).one(id="secret").text
    assert secret[10:] not in everything_kept() + str(client.cookies)


def test_a_database_that_is_down_is_still_named(signed_in):
    def refuse(*_):
        raise OperationalError("connection refused")

    fields = fields_of(signed_in.get("/accounts/tokens/")) | {"name": "laptop"}
    with connection.execute_wrapper(refuse):
        page = signed_in.post("/accounts/tokens/", fields)
    assert (page.status_code, "cannot reach its database" in page.text) == (503, True)
    assert (signed_in.post("/accounts/tokens/", fields).status_code, Token.objects.count()) == (302, 1)
