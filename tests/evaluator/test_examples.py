"""The examples in the evaluator's docstrings, run on the demo set."""

import doctest
import importlib
import inspect
import pkgutil

import pytest

import ssdd_eval
from ssdd_eval.datasets import sample_predictions, write_demo

# Those of `running` need an extra, and are run with its tests.
MODULES = [
    importlib.import_module(found.name)
    for found in pkgutil.walk_packages(ssdd_eval.__path__, "ssdd_eval.")
    if not found.name.startswith("ssdd_eval.running")
]
EXAMPLES = [
    test for module in [ssdd_eval, *MODULES] for test in doctest.DocTestFinder().find(module) if test.examples
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, demo_path, demo):
    """It has what the package's docstring says that the examples expect."""
    folder = tmp_path_factory.mktemp("examples")
    (folder / "demo").symlink_to(demo_path)
    (folder / "predictions.json").write_bytes(sample_predictions(demo, "bbox"))
    (folder / "baseline.json").write_bytes(sample_predictions(demo, "bbox", seed=1))
    return folder


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_an_example_gives_what_it_shows(example, folder, demo, monkeypatch):
    monkeypatch.chdir(folder)
    example.globs = {"ssdd_eval": ssdd_eval, "demo": demo}
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed == 0


def test_each_public_call_has_an_example():
    exported = [getattr(ssdd_eval, name) for name in ssdd_eval.__all__]
    errors = [value for value in exported if inspect.isclass(value) and issubclass(value, Exception)]
    calls = [value for value in exported if callable(value) and value not in errors]
    named_in_the_docs = [ssdd_eval.Dataset.holdout, ssdd_eval.Dataset.read_image, write_demo]
    tested = {example.name for example in EXAMPLES}
    assert {f"{call.__module__}.{call.__qualname__}" for call in calls + named_in_the_docs} <= tested
