"""The server inside the test process, on SQLite. Import what you need into a conftest.py."""

import pytest
from django.contrib.auth.models import AnonymousUser, User
from django.core.cache import caches
from django.core.files.base import ContentFile

from ssdd_eval import TASKS
from ssdd_server.jobs import executor, leases
from ssdd_server.services import boards, labels, loading, scoring
from ssdd_server.services.submit import submit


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
