import shutil

import pytest


@pytest.fixture
def copy(demo_path, tmp_path):
    """A copy of the demo set that a test may damage."""
    return shutil.copytree(demo_path, tmp_path / "release")
