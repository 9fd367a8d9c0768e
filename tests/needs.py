import os

import pytest


def need(condition, reason):
    """Skips the test on a machine that lacks something. CI has everything, so there it fails instead."""
    if condition:
        return
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"CI must run every test, but: {reason}", pytrace=False)
    pytest.skip(reason)
