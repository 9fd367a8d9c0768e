"""Imports point one way, and the base install's packages need nothing heavy."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HEAVY = {"django", "celery", "torch", "cv2", "scipy"}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield node.module.partition(".")[0]


def loaded_by(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    return {module.partition(".")[0] for module in output.split()}


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("evaluator/ssdd_eval", {"ssdd_client", "ssdd_server", "ssdd_baselines", *HEAVY}),
        ("client/ssdd_client", {"ssdd_server", "ssdd_baselines", *HEAVY}),
        ("benchmark/ssdd_server", {"ssdd_client", "torch", "cv2"}),
    ],
)
def test_a_package_imports_nothing_above_it(package, forbidden):
    files = list((ROOT / package).rglob("*.py"))
    assert files
    assert [(file.name, name) for file in files for name in imports(file) if name in forbidden] == []


def test_no_baseline_module_imports_both_torch_and_the_site():
    for file in (ROOT / "baselines").rglob("*.py"):
        names = set(imports(file))
        assert not (names & {"torch", "cv2"} and names & {"django", "ssdd_server"}), file


def test_the_running_site_has_not_loaded_torch(tmp_path, monkeypatch):
    monkeypatch.setenv("SSDD_HOME", str(tmp_path))
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "ssdd_server.settings")
    loaded = loaded_by("import django; django.setup(); import ssdd_server.urls")
    assert "ssdd_eval" in loaded
    assert not loaded & {"torch", "cv2"}


def test_the_command_starts_without_its_slow_imports():
    assert not loaded_by("import ssdd_client.cli") & {"numpy", "httpx", "ssdd_eval"}
