import pytest

from tests.organiser.organising import Folder, repeatable_secrets
from tests.server.conftest import alice, bob, postgres, staff  # noqa: F401
from tests.server.fixtures import store  # noqa: F401


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("ssdd_server.models.challenges.secrets", repeatable_secrets())
    return Folder(tmp_path / "organiser")


@pytest.fixture
def challenge(store, folder):  # noqa: F811
    """Open since yesterday, for a week."""
    return folder.load()
