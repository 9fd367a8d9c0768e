import pytest

from ssdd_eval.datasets import sample_predictions
from ssdd_server.services import tokens
from tests.server.fixtures import board, make_user, store  # noqa: F401
from tests.server.helpers import Api
from tests.server.processes import Postgres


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
def postgres():
    with Postgres() as server:
        yield server
