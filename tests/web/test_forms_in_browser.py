"""What can go wrong between filling in a form and its answer, in Chromium."""

import json
import os
import re

import pytest
from playwright.sync_api import expect

from ssdd_eval.datasets import sample_predictions
from ssdd_eval.reading.limits import MAX_BYTES
from tests.web.browsing import PASSWORD, check_page, sign_up, visit

FORM = "/submit/?dataset=demo"
UPLOAD = re.compile(r"/submit/")


@pytest.fixture(scope="module")
def profile(browser, site):
    with visit(browser, site) as page:
        sign_up(page, "hedy")
        return page.context.storage_state()


@pytest.fixture
def page(browser, site, profile):
    with visit(browser, site, storage_state=profile) as page:
        yield page


@pytest.fixture
def file(demo, tmp_path):
    path = tmp_path / "predictions.json"
    path.write_bytes(sample_predictions(demo, "bbox"))
    return path


def fill_in(page, file, method="MyNet"):
    page.goto(FORM)
    page.get_by_label("Prediction file").set_input_files(file)
    page.get_by_label("Method").fill(method)


def send(page):
    page.get_by_role("button", name="Submit and score").click(no_wait_after=True)


def expect_entry(page, method="MyNet"):
    expect(page.locator("#ranking-value")).to_be_visible()  # until then the page reloads itself
    expect(page.get_by_role("heading", level=1)).to_have_text(method)


def chosen(page, label):
    return page.get_by_label(label).evaluate("input => input.files[0]?.name")


def test_the_button_works_again_after_stop(page, file):
    fill_in(page, file)
    page.route(UPLOAD, lambda route: route.request.method == "POST" or route.continue_())  # it never arrives
    devtools = page.context.new_cdp_session(page)
    button = page.locator("main form button.primary")
    for stop in (lambda: devtools.send("Page.stopLoading"), page.get_by_role("button", name="Stop").click):
        with page.expect_request(lambda request: request.method == "POST"):
            send(page)
        stop()
        expect(button).to_be_enabled()
        expect(page.get_by_role("alert")).to_contain_text("stopped")
    page.unroute(UPLOAD)
    send(page)
    expect_entry(page)


def test_a_refusal_keeps_the_files_and_another_file_drops_the_box_format(page, file, demo, tmp_path):
    images = zip(demo.test.ids.tolist(), demo.test.names, strict=True)
    id_map = tmp_path / "map.json"
    id_map.write_text(json.dumps({"images": [{"id": id, "file_name": name} for id, name in images]}))
    good = file.read_bytes()
    file.write_text("[{")
    fill_in(page, file)
    page.get_by_text("Reading options").click()
    page.get_by_label("Id map").set_input_files(id_map)
    page.get_by_label("Box format").select_option("cxcywh")
    send(page)
    expect(page.get_by_role("alert")).to_contain_text("Not submitted")
    assert (chosen(page, "Prediction file"), chosen(page, "Id map")) == (file.name, id_map.name)
    expect(page.get_by_role("alert")).not_to_contain_text("Choose the file")

    file.write_bytes(good)
    os.utime(file, (0, 2e9))
    send(page)
    expect(page.get_by_role("alert")).to_contain_text("has changed since you chose it")
    check_page(page)
    page.get_by_label("Prediction file").set_input_files(file)
    expect(page.get_by_label("Box format")).to_have_value("")
    send(page)
    expect_entry(page)
    assert page.request.get(page.url + "download/?file=id_map").body() == id_map.read_bytes()


def test_back_does_not_bring_the_last_files_box_format(page, file):
    fill_in(page, file)
    page.get_by_text("Reading options").click()
    page.get_by_label("Box format").select_option("xywh")
    send(page)
    expect_entry(page)
    page.go_back()
    expect(page.get_by_label("Method")).to_have_value("MyNet")
    expect(page.get_by_label("Box format")).to_have_value("")


def test_a_file_over_the_limit_is_refused_before_it_is_sent(page, file):
    os.truncate(file, MAX_BYTES + 42 * 2**20)
    posts = []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    fill_in(page, file)
    expect(page.get_by_role("alert")).to_contain_text("has 170 MB, and the limit is 128 MB")
    send(page)
    expect(page.get_by_role("alert")).to_be_focused()
    assert posts == []


def test_a_lapsed_session_loses_neither_the_text_nor_the_file(page, file):
    fill_in(page, file, "Typed")
    page.context.clear_cookies(name="sessionid")
    send(page)
    expect(page.get_by_role("alert")).to_contain_text("You are signed out")
    with page.context.expect_page() as opened:
        page.get_by_role("alert").get_by_role("link").click()
    opened.value.locator("[name=login]").fill("hedy")
    opened.value.locator("[name=password]").fill(PASSWORD)
    opened.value.get_by_role("button", name="Sign In").click()
    expect(opened.value.get_by_role("link", name="My submissions")).to_be_visible()
    send(page)
    expect_entry(page, "Typed")


def test_nothing_in_the_folded_details_blocks_the_button(browser, site, profile, file):
    with visit(browser, site, storage_state=profile, java_script_enabled=False) as page:
        fill_in(page, file)
        page.get_by_text("Details optional").click()
        page.get_by_label("Paper link").fill("example.org/paper")
        page.get_by_label("FPS (self-reported)").fill("-1")
        page.get_by_text("Details optional").click()
        send(page)
        expect(page.locator(".errorlist")).to_have_text(["Ensure this value is greater than or equal to 0."])
        page.get_by_label("FPS (self-reported)").fill("12.5")
        page.get_by_label("Prediction file").set_input_files(file)
        send(page)
        expect(page.get_by_role("heading", level=1)).to_have_text("MyNet")
        assert page.request.get(page.url + "edit/").text().count('value="https://example.org/paper"') == 2


def test_publishing_from_the_edit_page_publishes_what_was_typed(page, file):
    fill_in(page, file, "Old name")
    send(page)
    expect_entry(page, "Old name")
    page.get_by_role("link", name="Edit details").click()
    page.get_by_label("Method").fill("Entered name")
    page.get_by_label("Method").press("Enter")
    expect_entry(page, "Entered name")
    page.get_by_role("link", name="Edit details").click()
    page.get_by_label("Method").fill("New name")
    page.get_by_role("button", name=re.compile(r"\bpublish", re.IGNORECASE)).click()
    expect_entry(page, "New name")
    page.get_by_role("button", name="Unpublish").click()
    expect(page.get_by_text("The entry is private.")).to_be_visible()


def test_an_edit_can_be_undone_after_back(page, file):
    fill_in(page, file, "Right name")
    send(page)
    expect_entry(page, "Right name")
    page.get_by_role("link", name="Edit details").click()
    # Playwright turns off the back-forward cache, from which a browser would take the page of before.
    assert "no-store" in page.request.get(page.url).headers.get("cache-control", "")
    for name in ("Wrong name", "Right name"):
        page.get_by_label("Method").fill(name)
        page.get_by_label("Method").press("Enter")
        expect_entry(page, name)
        page.go_back()


def test_a_double_click_and_a_reload_make_one_token(page):
    page.goto("/accounts/tokens/")
    page.get_by_label("Name").fill("laptop")
    page.get_by_role("button", name="Create a token").evaluate(
        "button => { button.click(); setTimeout(() => button.click(), 5); }"
    )
    secret = page.locator("#secret").inner_text()
    page.reload()
    assert page.get_by_role("button", name="Revoke").count() == 1
    assert page.request.get("/api/v1/me", headers={"Authorization": f"Bearer {secret}"}).status == 200
