"""What import-linter cannot see: slow imports at start-up, and shared code that asks which task it has."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from ssdd_eval import TASKS

ROOT = Path(__file__).parents[2]
PACKAGES = ("evaluator/ssdd_eval", "client/ssdd_client", "benchmark/ssdd_server", "baselines/ssdd_baselines")


def loaded_by(code):
    script = f"{code}\nimport sys; print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    return {module.partition(".")[0] for module in output.split()}


def branches_on_a_task(source):
    """The lines that compare something with a task's name."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            if len(sides) == 2 and isinstance(node.ops[0], ast.In | ast.NotIn):
                sides = getattr(sides[1], "elts", [])  # `"bbox" in labels` only asks what is at hand
        elif isinstance(node, ast.MatchValue):
            sides = [node.value]
        else:
            continue
        if any(isinstance(side, ast.Constant) and side.value in TASKS for side in sides):
            yield node.lineno


@pytest.mark.parametrize(
    "source", ["task == 'segm'", "task not in ('bbox', 'rbox')", "match task:\n case 'semantic': pass"]
)
def test_a_branch_on_a_task_is_noticed(source):
    assert list(branches_on_a_task(source))


@pytest.mark.parametrize("package", PACKAGES)
def test_no_code_branches_on_the_name_of_a_task(package):
    files = [file for file in (ROOT / package).rglob("*.py") if file.parent.name != "migrations"]
    assert files
    assert [(file.name, line) for file in files for line in branches_on_a_task(file.read_bytes())] == []


def test_the_command_starts_without_its_slow_imports():
    assert not loaded_by("import ssdd_client.cli") & {"numpy", "httpx", "ssdd_eval"}
