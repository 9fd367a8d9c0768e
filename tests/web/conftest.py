import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.needs import need
from tests.server.fixtures import board, store  # noqa: F401


# Not for the session: while Playwright runs, Django refuses queries from this thread.
@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    need(program is not None, "Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
