import os
from pathlib import Path

import pytest

from ssdd_eval.datasets import load_dataset, write_demo
from tests.needs import need


def folder_from(variable, what):
    value = os.environ.get(variable, "")
    need(value and Path(value).is_dir(), f"set {variable} to {what}")
    return Path(value).absolute()


@pytest.fixture(scope="session")
def demo_path(tmp_path_factory):
    """Shared by all tests: copy it before changing it."""
    return write_demo(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def demo(demo_path):
    return load_dataset(demo_path)


@pytest.fixture(scope="session")
def ssdd_path():
    return folder_from("SSDD_TEST_DATA", "the unpacked SSDD release")


@pytest.fixture(scope="session")
def ssdd(ssdd_path):
    return load_dataset(ssdd_path)


@pytest.fixture(scope="session")
def real_predictions():
    return folder_from("SSDD_TEST_PREDICTIONS", "a folder of real prediction files with their cases.json")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The longest file starts first, so that the other processes do not wait for it at the end."""
    items.sort(key=lambda item: item.path.name != "test_upgrade.py")
