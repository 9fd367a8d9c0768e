"""Leases, attempts and limits."""

import time
from datetime import timedelta

import pytest
from botocore.exceptions import EndpointConnectionError
from django.utils import timezone
from s3transfer.exceptions import RetriesExceededError

from ssdd_server.jobs import leases
from ssdd_server.models import Evaluation, Result, Submission
from ssdd_server.services import entries, files, quota, rescoring, scoring
from tests.server.fixtures import attempt, claim, enter, score_all


@pytest.fixture
def entry(board, alice):
    return enter(alice, board, scored=False)


def expire_leases():
    Evaluation.objects.exclude(lease_until=None).update(lease_until=timezone.now() - timedelta(seconds=1))


def state(entry):
    return Submission.objects.get(pk=entry.pk).evaluation


def test_a_job_belongs_to_one_worker_until_its_lease_ends(entry):
    assert claim().attempts == 1
    assert (claim(), state(entry).status) == (None, "running")
    expire_leases()
    assert claim().attempts == 2


def test_a_worker_that_lost_its_job_writes_nothing(entry):
    slow = claim()
    expire_leases()
    successor = claim()
    attempt(slow)
    scoring.ALL_FILES.fail(slow, "too late", server_at_fault=True)
    assert (state(entry).status, Result.objects.count()) == ("running", 0)
    attempt(successor)
    assert (state(entry).status, Result.objects.count()) == ("scored", 1)


def test_five_lost_attempts_fail_the_job_and_refund_it(entry, board, alice):
    behind = enter(alice, board, scored=False)
    for _ in range(5):
        assert claim().submission == entry
        expire_leases()
    score_all()
    assert (state(entry).status, state(entry).attempts, state(behind).status) == ("failed", 5, "scored")
    assert "5 times" in state(entry).error
    assert quota.remaining(alice) == 19


@pytest.mark.parametrize(
    "error", [EndpointConnectionError(endpoint_url="bucket"), RetriesExceededError(TimeoutError())]
)
def test_an_outage_uses_up_no_attempts(entry, monkeypatch, api, error):
    def unreachable(name):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(files, "read", unreachable)
        for _ in range(8):
            score_all()
            expire_leases()
    waiting = api.get(f"/api/v1/submissions/{entry.pk}").json()
    assert (waiting["status"], waiting["error"]) == ("queued", None)
    score_all()
    assert (state(entry).status, state(entry).attempts, state(entry).error) == ("scored", 1, "")


def test_a_missing_file_fails_at_once_with_its_reason_and_can_be_scored_again(entry, store, alice):
    (store / "uploads").rename(store / "away")
    score_all()
    assert (state(entry).status, quota.remaining(alice)) == ("failed", 20)
    assert f"uploads/{entry.pk} is missing" in state(entry).error
    (store / "away").rename(store / "uploads")
    rescoring.start(rescoring.stale_entries(), "stale")
    score_all()
    assert state(entry).status == "scored"


def test_a_job_past_its_time_limit_fails(entry, settings, monkeypatch):
    settings.SSDD_JOB_SECONDS = 1
    monkeypatch.setattr(scoring.Evaluations, "work", lambda *_: time.sleep(30))
    score_all()
    assert state(entry).error.startswith("Scoring took more than the limit of 1 s.")


@pytest.mark.django_db(transaction=True)
def test_a_long_job_keeps_its_lease(entry, monkeypatch):
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=0.8))
    with leases.renewing(claim()):
        time.sleep(1.2)
        assert claim() is None


def test_deleting_an_entry_while_it_is_scored_leaves_nothing(entry):
    job = claim()
    entries.delete(entry)
    attempt(job)
    assert (Evaluation.objects.count(), Result.objects.count()) == (0, 0)


def test_uploads_go_before_rescores(board, alice):
    enter(alice, board)
    rescoring.start(Submission.objects.all(), "all")
    upload = enter(alice, board, scored=False)
    assert claim().submission == upload


def test_the_sweep_leaves_new_jobs_to_celery(entry):
    assert claim(timedelta(seconds=5)) is None
    Evaluation.objects.update(created_at=timezone.now() - timedelta(seconds=6))
    assert claim(timedelta(seconds=5)).submission == entry
