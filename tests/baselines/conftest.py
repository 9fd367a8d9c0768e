from importlib.util import find_spec

import pytest

from ssdd_baselines.cli import main
from tests.needs import need

need(find_spec("torch"), "PyTorch is not installed")

import torch  # noqa: E402


@pytest.fixture(autouse=True)
def one_thread_and_no_settings(monkeypatch, tmp_path):
    torch.set_num_threads(1)  # more would spin against each other on a busy machine
    for variable in ("SSDD_DATA", "SSDD_URL", "SSDD_TOKEN"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("SSDD_LOGINS", str(tmp_path / "logins.json"))


@pytest.fixture
def command(capsys):
    """Runs `ssdd-baseline` in this process, checks its exit status, and returns all that it printed."""

    def run(*arguments, status=0):
        actual = main([str(argument) for argument in arguments])
        printed = "".join(capsys.readouterr())
        assert actual == status, printed
        return printed

    return run
