"""The server inside the test process, on SQLite. Import what you need into a conftest.py."""

import json
from contextlib import nullcontext
from unittest import mock

import pytest
from django.contrib.auth.models import AnonymousUser, User
from django.core.cache import caches
from django.core.files.base import ContentFile

from ssdd_eval import TASKS
from ssdd_eval.statistics.estimates import Estimate
from ssdd_server.jobs import executor, leases
from ssdd_server.models import Board, BoardMethod, LabelVersion, Resamples, Result, StoredEstimate
from ssdd_server.services import boards, labels, loading, model_runs, scoring, upgrading
from ssdd_server.services.submit import submit

NEW_IN_PROTOCOL_2 = ("predictions", "version", "threshold")


@pytest.fixture
def store(db, settings, tmp_path, monkeypatch):
    """An empty database, empty caches and an empty folder of stored files, which it returns."""
    disk = {"BACKEND": settings.STORAGES["default"]["BACKEND"], "OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": disk}
    monkeypatch.setattr("ssdd_server.storage.sync", lambda path: None)  # most of a test's time
    caches["process"].clear()
    return tmp_path / "files"


@pytest.fixture
def board(store, demo):
    """The box board of the demo dataset, which is loaded with all its boards."""
    loading.load(demo)
    return find_board("demo", "bbox")


def find_board(dataset, task):
    return boards.find(boards.visible_boards(AnonymousUser()), dataset, task)


def make_user(name, **fields):
    return User.objects.create_user(name, password="correct horse", **fields)


def claim(*min_age):
    return leases.claim(scoring.ALL_FILES.jobs(), *min_age)


def attempt(job):
    executor.attempt(scoring.ALL_FILES, job)


def score_next():
    return executor.run_next(scoring.ALL_FILES)


def run_models():
    """Returns whether there was one. A thread that renewed a lease would wait for the test's transaction."""
    count = 0
    with mock.patch.object(leases, "renewing", nullcontext):
        while executor.run_next(model_runs.MODELS):
            count += 1
    return count > 0


def score_all():
    while score_next():
        pass


def enter(owner, board, data=None, *, seed=0, public=True, scored=True, reference=False, **details):
    """Submit `data`, or else a sample for the board, and score it. Keywords are the entry's details."""
    data = data or TASKS[board.task].sample(labels.for_scoring(board.version), seed)
    file = ContentFile(data, name="predictions.json")
    submission = submit(
        owner, board, file, {"method": "MyNet", **details}, public=public, reference=reference
    )
    if scored:
        score_all()
    submission.refresh_from_db()
    return submission


def go_back_to_protocol_1():
    """Leaves every board and score as the migrations leave those of protocol 1."""
    LabelVersion.objects.update(protocol=1)
    for stored in StoredEstimate.objects.filter(metric="AP"):
        values = Estimate.from_bytes(stored.data).resampled.astype(Resamples.VALUE_TYPE).tobytes()
        Resamples.objects.create(evaluation_id=stored.evaluation_id, subset=stored.subset, values=values)
    StoredEstimate.objects.all().delete()
    for result in Result.objects.all():
        kept = {key: value for key, value in result.report.items() if key not in NEW_IN_PROTOCOL_2}
        result.report_json = json.dumps(kept | {"protocol": 1})
        result.save()
    BoardMethod.objects.all().delete()
    Board.objects.update(metric_keys=[])
    upgrading.repack_rows()
