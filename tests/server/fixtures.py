"""The server inside the test process, on SQLite. Import what you need into a conftest.py."""

import pytest
from django.contrib.auth.models import User
from django.core.cache import caches
from django.core.files.base import ContentFile

from ssdd_eval.datasets import sample_predictions
from ssdd_server.jobs.scoring import score_next
from ssdd_server.services import datasets, loading
from ssdd_server.services.submit import submit


@pytest.fixture
def store(db, settings, tmp_path, monkeypatch):
    """An empty database, empty caches and an empty folder of stored files, which it returns."""
    disk = {"BACKEND": settings.STORAGES["default"]["BACKEND"], "OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = settings.STORAGES | {"default": disk}
    monkeypatch.setattr("ssdd_server.storage.disk.sync", lambda path: None)  # most of a test's time
    caches["process"].clear()
    return tmp_path / "files"


@pytest.fixture
def board(store, demo):
    """The box board of the demo dataset, which is loaded with all its boards."""
    loading.load(demo)
    return datasets.find_board("demo", "bbox")


def make_user(name, **fields):
    return User.objects.create_user(name, password="correct horse", **fields)


def score_all():
    while score_next():
        pass


def enter(owner, board, data=None, *, seed=0, public=True, scored=True, reference=False, **details):
    """Submit `data`, or else a sample for the board, and score it. Keywords are the entry's details."""
    data = data or sample_predictions(datasets.labels(board.version), board.task, seed)
    file = ContentFile(data, name="predictions.json")
    submission = submit(
        owner, board, file, {"method": "MyNet", **details}, public=public, reference=reference
    )
    if scored:
        score_all()
    submission.refresh_from_db()
    return submission
