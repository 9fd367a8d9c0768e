"""The main pages in the system's own Firefox, driven by Marionette. Playwright needs a build of its own."""

import shutil

import pytest
from marionette_driver import By, Wait, errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from ssdd_eval import evaluate
from ssdd_eval.datasets import sample_predictions
from tests.needs import need
from tests.server.processes import free_port
from tests.web.browsing import PASSWORD
from tests.web.pages import image_errors

# Besides Marionette's own preferences, so that Firefox talks to nothing but the site.
NO_BACKGROUND_NETWORKING = {
    "app.normandy.enabled": False,
    "app.update.auto": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "browser.topsites.contile.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.blocklist.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # the site has an address, and needs no name
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}


@pytest.fixture
def firefox(tmp_path, monkeypatch):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    need(program is not None, "Firefox is not installed")
    # Without this, a released Firefox ignores the preference that names its settings server.
    monkeypatch.setenv("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1")
    firefox = Marionette(
        app="fxdesktop",
        bin=program,
        port=free_port(),
        headless=True,
        prefs=NO_BACKGROUND_NETWORKING,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path / "firefox.log"),
    )
    try:
        firefox.start_session()
        firefox.timeout.implicit = 20
        yield firefox
    finally:
        firefox.cleanup()


def find(firefox, selector):
    return firefox.find_element(By.CSS_SELECTOR, selector)


def wait_until(firefox, condition):
    changing_page = (errors.StaleElementException, errors.JavascriptException)
    Wait(firefox, timeout=20, ignored_exceptions=changing_page).until(lambda _: condition())


def count(firefox, selector):
    return firefox.execute_script("return document.querySelectorAll(arguments[0]).length", [selector])


def logged_errors(firefox, site):
    """Those of the site's scripts, and what its content security policy blocked."""
    with firefox.using_context(firefox.CONTEXT_CHROME):
        messages = firefox.execute_script("return Services.console.getMessageArray().map(one => one.message)")
    return [message for message in messages if "Error" in message and site.url in message]


def test_the_main_pages_work_in_firefox(firefox, site, demo, tmp_path):
    data = sample_predictions(demo, "segm", 5)
    report = evaluate(data, demo, "segm", bootstrap=0)
    (tmp_path / "masks.json").write_bytes(data)
    fields = {"dataset": "demo", "task": "segm", "method": "Rival", "public": "true"}
    rival = site.submit(site.token("rival"), sample_predictions(demo, "segm", 6), **fields)["id"]

    firefox.navigate(f"{site.url}/accounts/signup/")
    for name, text in {"username": "fox", "password1": PASSWORD, "password2": PASSWORD + Keys.ENTER}.items():
        find(firefox, f"[name={name}]").send_keys(text)
    find(firefox, ".you [href='/submissions/']")
    firefox.navigate(f"{site.url}/submit/?dataset=demo&task=segm")
    find(firefox, "[name=file]").send_keys(str(tmp_path / "masks.json"))
    find(firefox, "[name=public]").click()
    find(firefox, "[name=method]").send_keys("Fox net" + Keys.ENTER)
    assert find(firefox, "#ranking-value").text == f"{100 * report.subsets['all']['AP']:.1f}"
    result = firefox.get_url()

    firefox.navigate(result + "images/")
    names = [
        picture.get_attribute("data-name") for picture in firefox.find_elements(By.CSS_SELECTOR, ".picture")
    ]
    alarms = {name: counts["false_alarms"] for name, counts in image_errors(report, demo, 0).items()}
    find(firefox, "#threshold [type=range]").send_keys(Keys.HOME)
    wait_until(
        firefox, lambda: find(firefox, "[data-total-of=false_alarms]").text == str(sum(alarms.values()))
    )
    assert count(firefox, ".gallery path.false_alarms:not(.below)") == sum(alarms[name] for name in names)
    assert firefox.execute_script("return document.querySelector('.predictions path').getBBox().width") > 0

    find(firefox, ".picture:last-child > a").click()
    find(firefox, "[data-zoom='2']").click()
    find(firefox, "[data-zoom='2']").send_keys("+")
    width, _ = demo.test.size[demo.test.names.index(names[-1])]
    assert float(find(firefox, ".stage svg").get_attribute("viewBox").split()[2]) == width / 4
    find(firefox, "[data-step='1']").click()
    wait_until(firefox, lambda: find(firefox, ".position").text.startswith("13 of"))
    assert find(firefox, "dialog [type=range]").get_property("valueAsNumber") == 0
    firefox.go_back()
    wait_until(firefox, lambda: not count(firefox, "dialog[open]"))
    assert "page=2" in firefox.get_url()

    firefox.navigate(f"{site.url}/compare/?a={result.split('/')[-2]}&b={rival}")
    assert find(firefox, "#verdict").text.startswith("Fox net")
    wait_until(firefox, lambda: count(firefox, ".pair") == 6)

    firefox.set_window_rect(width=500, height=800)  # the narrowest that it allows
    for address, words in {
        f"{site.url}/": "How to submit",
        f"{site.url}/leaderboards/demo/segm/?q=fox": "Fox net",
        f"{site.url}/datasets/demo/": "Test ships by size",
        f"{site.url}/rules/": "Why is my number different?",
        result: "Where it fails",
    }.items():
        firefox.navigate(address)
        assert words in find(firefox, "main").text
        assert firefox.execute_script("return window.scrollMaxX") == 0, address
    assert logged_errors(firefox, site) == []
