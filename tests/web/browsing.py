"""A researcher at a browser."""

from contextlib import contextmanager

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

PASSWORD = "a long walk by the harbour"
RULES_OF_LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
RUN_AXE = "async options => (await axe.run({...options, resultTypes: ['violations']})).violations"
expect.set_options(timeout=20_000)


@contextmanager
def visit(browser, site, expected="status of 422", **options):
    """A page in a new profile. It must log no error but the `expected`, and ask nothing of another host."""
    problems = []

    def on_console(message):
        # Chromium logs a refused form's status as an error of its own.
        if message.type == "error" and expected not in message.text:
            problems.append(f"{message.location['url']}: {message.text}")

    context = browser.new_context(base_url=site.url, reduced_motion="reduce", **options)
    page = context.new_page()
    page.on("console", on_console)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: request.url.startswith(site.url) or problems.append(request.url))
    try:
        yield page
    finally:
        context.close()
    assert problems == []


def sign_up(page, name):
    page.goto("/accounts/signup/")
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password (again)").fill(PASSWORD)
    page.get_by_role("button", name="Sign Up").click()
    expect(page.get_by_role("link", name="My submissions")).to_be_visible()


def check_page(page):
    """No serious axe-core finding, in light on a desktop or in dark on a phone, and no sideways scroll."""
    found = []
    page.set_viewport_size({"width": 320, "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320, page.url
    page.evaluate(AXE_SCRIPT)
    for scheme, width, options in (("dark", 390, {"runOnly": RULES_OF_LOOKS}), ("light", 1440, {})):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url
        found += page.evaluate(RUN_AXE, options)
    serious = [one for one in found if one["impact"] in ("serious", "critical")]
    assert [(one["id"], one["nodes"][0]["html"]) for one in serious] == [], page.url


def submit(page, file, dataset, task, method, public=False):
    """Sends the form, and waits on the page that follows for the score."""
    page.goto(f"/submit/?dataset={dataset}")
    page.locator(f"[name=task][value={task}]").check()
    page.get_by_label("Prediction file").set_input_files(file)
    page.get_by_label("Method").fill(method)
    page.get_by_label("Show it on the leaderboard").set_checked(public)
    page.get_by_role("button", name="Submit and score").click()
    expect(page.locator("#ranking-value")).to_be_visible()
