import os
import shutil

import pytest

from ssdd_eval.datasets import sample_predictions
from ssdd_server.services import tokens
from tests.server import compose
from tests.server.fixtures import board, make_user, store  # noqa: F401
from tests.server.helpers import Api
from tests.server.processes import Postgres, Redis, Site

# On a disk, syncing and then deleting their many small files takes longer than the tests do.
if os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 2**31:
    Postgres.scratch = Site.scratch = "/dev/shm"


@pytest.fixture
def alice(db):
    return make_user("alice")


@pytest.fixture
def bob(db):
    return make_user("bob")


@pytest.fixture
def api(alice):
    """The API, called as Alice."""
    return Api(tokens.create(alice, "test"))


@pytest.fixture
def staff(client, db):
    """A browser in which an administrator is logged in."""
    client.force_login(make_user("root", is_staff=True, is_superuser=True))
    return client


@pytest.fixture(scope="session")
def sample(demo):
    return sample_predictions(demo, "bbox")


@pytest.fixture(scope="session")
def labels_path(demo_path, tmp_path_factory):
    """The demo without its images. A site starts sooner on it, as it makes no reference entries."""
    copy = tmp_path_factory.mktemp("labels") / "demo"
    return shutil.copytree(demo_path, copy, ignore=shutil.ignore_patterns("*.jpg", "*.png"))


@pytest.fixture(scope="session")
def postgres():
    with Postgres("-c", "fsync=off") as server:
        yield server


@pytest.fixture(params=["sqlite", "celery"])
def services(request):
    """The variables of each set-up: none, and a new PostgreSQL database with Redis."""
    if request.param == "sqlite":
        yield {}
        return
    with Redis() as redis:
        yield {
            "DATABASE_URL": request.getfixturevalue("postgres").migrated_database(),
            "REDIS_URL": redis.url,
        }


@pytest.fixture(scope="session")
def stack(postgres, demo_path):
    """Shared by all tests: use accounts of your own, and leave it running."""
    with compose.running(postgres, demo_path) as running:
        yield running
