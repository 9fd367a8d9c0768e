import shutil

import pytest
from django.test import Client
from playwright.sync_api import sync_playwright

from tests.needs import need
from tests.server.fixtures import board, make_user, store  # noqa: F401
from tests.server.processes import Site

# An emulated GPU and each window's address bar are much of the browser's work. This list of features
# replaces Playwright's own, so it repeats those that would use the network or upset navigation.
LIGHT_CHROMIUM = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,RenderDocument,"
    "MediaRouter,DialMediaRouteProvider,OptimizationHints,Translate,HttpsUpgrades,PaintHolding,"
    "NetworkTimeServiceQuerying,PreconnectToSearch,AimEnabled,LensOverlay,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose",
]


@pytest.fixture
def alice(db):
    return make_user("alice")


@pytest.fixture
def owner(alice):
    """A client signed in as Alice. The `client` fixture stays anonymous."""
    client = Client()
    client.force_login(alice)
    return client


# While Playwright runs, Django refuses queries from this thread. pytest-django runs database tests first.
@pytest.fixture(scope="session")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    need(program is not None, "Chromium is not installed")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=LIGHT_CHROMIUM)
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def site(browser, demo_path):
    """One for each file, so that no test depends on which files its process ran before."""
    with Site(SSDD_DATA=demo_path, SSDD_PROCESSES=1) as site:
        yield site
