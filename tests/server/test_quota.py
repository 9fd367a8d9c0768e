"""What counts against which limit. The races are in test_races.py."""

import time
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db.models import F
from django.test import Client

from ssdd_server.models import Usage
from ssdd_server.services import quota, tokens
from tests.server.helpers import Api

pytestmark = pytest.mark.usefixtures("board")


def let_pass(**time):
    Usage.objects.update(created_at=F("created_at") - timedelta(**time))


def test_the_quota_is_a_rolling_day_and_says_when_to_return(api, bob, sample, settings):
    settings.SSDD_DAILY_QUOTA = 2
    api.upload(sample)
    let_pass(hours=23)
    api.upload(sample)
    spent = api.upload(sample)
    assert spent.status_code == 429
    assert int(spent["Retry-After"]) == pytest.approx(3600, abs=120)
    assert spent.json()["detail"].startswith("You have used your quota of 2 submissions in 24 hours.")
    assert Api(tokens.create(bob, "test")).upload(sample).status_code == 202
    let_pass(hours=1)
    assert [api.upload(sample).status_code for _ in range(2)] == [202, 429]


def test_a_refused_file_costs_none_and_deleting_gives_none_back(api, alice, sample):
    assert api.upload(b"[{").json()["refused"] is True
    assert quota.remaining(alice) == 20
    api.delete(f"/api/v1/submissions/{api.upload(sample).json()['id']}")
    assert quota.remaining(alice) == 19


def test_refused_files_have_an_hourly_limit(api, sample, settings):
    settings.SSDD_HOURLY_REFUSALS = 3
    assert [api.upload(b"[{").status_code for _ in range(4)] == [422, 422, 422, 429]
    let_pass(hours=1)
    assert api.upload(sample).status_code == 202


def test_sign_ups_from_one_address_are_limited():
    def sign_up(address):
        return Client(REMOTE_ADDR=address).post("/accounts/signup/", {"username": "eve"}).status_code

    assert [sign_up("192.0.2.1") for _ in range(11)] == [200] * 10 + [429]
    assert sign_up("192.0.2.2") == 200


def test_sign_ups_have_a_daily_limit_too(client):
    def sign_up(minutes_later):
        with patch("time.time", return_value=start + 60 * minutes_later):
            return client.post("/accounts/signup/").status_code

    start = time.time()
    assert [sign_up(minute) for minute in range(51)] == [200] * 50 + [429]


def test_the_admin_has_no_login_form_to_get_round_the_limit(client, alice):
    alice.is_staff = True
    alice.save()
    response = client.post("/admin/login/", {"username": "alice", "password": "correct horse"})
    assert response["Location"].startswith("/accounts/login/")
    assert "_auth_user_id" not in client.session
