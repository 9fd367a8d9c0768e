import os

import pytest


def need(condition, reason):
    """Skips the test on a machine that lacks something, unless that machine is meant to have everything."""
    if condition:
        return
    if os.environ.get("SSDD_TEST_NO_SKIPS"):
        pytest.fail(f"SSDD_TEST_NO_SKIPS is set, but: {reason}", pytrace=False)
    pytest.skip(reason, allow_module_level=True)
