from dataclasses import dataclass

import pytest

from ssdd_client import Client
from ssdd_client.cli import main
from ssdd_eval.datasets import sample_predictions
from tests.client.relay import Relay
from tests.server.processes import Site


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def logins_file(monkeypatch, tmp_path):
    """Keeps every test away from the user's own settings and sites."""
    for variable in ("SSDD_DATA", "SSDD_URL", "SSDD_TOKEN"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("SSDD_LOGINS", str(tmp_path / "config/logins.json"))
    return tmp_path / "config/logins.json"


@pytest.fixture
def ssdd_command(capsys):
    """Runs `ssdd` in this process."""

    def run(*arguments):
        return Run(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def sample(demo, tmp_path):
    file = tmp_path / "predictions.json"
    file.write_bytes(sample_predictions(demo, "bbox"))
    return file


@pytest.fixture(scope="module")
def running_site(demo_path):
    with Site(SSDD_DATA=demo_path, SSDD_DAILY_QUOTA=40) as site:
        site.alice = site.token("alice")
        yield site


@pytest.fixture
def alice(running_site):
    """Her client. She starts each test with no submissions."""
    with Client(running_site.url, running_site.alice) as client:
        yield client
        for entry in client.submissions():
            client.delete(entry)


@pytest.fixture
def relay(running_site):
    with Relay(running_site.url) as relay:
        yield relay
