import pytest
from django.core.management import CommandError, call_command

from ssdd_server.errors import Invalid
from ssdd_server.models import Token
from ssdd_server.services import tokens
from tests.server.helpers import Api


def status_with(secret):
    return Api(secret).get("/api/v1/me").status_code


def test_the_secret_is_not_stored(alice):
    secret = tokens.create(alice, "laptop")
    assert Api(secret).get("/api/v1/me").json()["username"] == "alice"
    stored = Token.objects.values().get()
    assert secret[10:] not in str(stored)
    assert stored["last_used_at"] is not None
    assert status_with(stored["sha256"]) == 401


def test_only_its_owner_revokes_a_token(alice, bob):
    secret = tokens.create(alice, "laptop")
    tokens.revoke(bob, alice.tokens.get().pk)
    assert status_with(secret) == 200
    tokens.revoke(alice, alice.tokens.get().pk)
    assert status_with(secret) == 401


def test_a_disabled_account_has_no_access(alice):
    secret = tokens.create(alice, "laptop")
    alice.is_active = False
    alice.save()
    assert status_with(secret) == 401


def test_a_session_cookie_is_no_token(client, alice):
    client.force_login(alice)
    response = client.get("/api/v1/me")
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")


def test_a_wrong_token_is_an_error_even_where_none_is_needed(db):
    assert Api("wrong").get("/api/v1/submissions/abc").status_code == 401
    assert Api().get("/api/v1/submissions/abc").status_code == 404


def test_a_token_needs_a_name(alice):
    with pytest.raises(Invalid, match="name: This field is required"):
        tokens.create(alice, " ")


def test_create_token_makes_the_user_once_and_prints_only_the_token(db, capsys):
    for name in ("carol", "Carol"):
        call_command("create_token", name)
        assert tokens.authenticate(capsys.readouterr().out.removesuffix("\n")).username == "carol"
    with pytest.raises(CommandError, match="valid username"):
        call_command("create_token", "two words")
