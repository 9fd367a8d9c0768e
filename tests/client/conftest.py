from dataclasses import dataclass

import pytest

from ssdd_client.cli import main
from ssdd_eval.datasets import sample_predictions


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def ssdd_command(capsys, monkeypatch, tmp_path):
    """Runs `ssdd` in this process, away from the user's own settings."""
    for variable in ("SSDD_DATA", "SSDD_URL", "SSDD_TOKEN"):
        monkeypatch.delenv(variable, raising=False)

    def run(*arguments):
        return Run(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def sample(demo, tmp_path):
    file = tmp_path / "predictions.json"
    file.write_bytes(sample_predictions(demo, "bbox"))
    return file
