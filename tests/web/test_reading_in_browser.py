"""The explorer's slider, the enlarged view, comparisons and boards on a phone, in Chromium."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from ssdd_eval import evaluate
from ssdd_eval.datasets import sample_predictions
from tests.web.browsing import visit
from tests.web.pages import ERRORS, image_errors

LINKS = {"paper_url": "https://example.org/paper", "code_url": "https://example.org/code"}


@pytest.fixture(scope="module")
def float32_file(demo):
    """Its best-F1 score is one that rounds upward when it is cut to 15 digits."""
    rows = json.loads(sample_predictions(demo, "bbox"))
    for nudge in range(100):
        nudged = [row | {"score": float(np.float32(row["score"] + nudge / 1e6))} for row in rows]
        data = json.dumps(nudged).encode()
        best = evaluate(data, demo, bootstrap=0).subsets["all"]["F1_threshold"]
        if float(f"{best:.15g}") > best:
            return data
    raise AssertionError("no score rounds upward")


@pytest.fixture(scope="module")
def report(float32_file, demo):
    return evaluate(float32_file, demo, bootstrap=0)


@pytest.fixture(scope="module")
def ids(site, demo, float32_file):
    token = site.token("a-laboratory-of-radar")
    fields = {"dataset": "demo", "public": "true", "backbone": "ResNet-50 with a feature pyramid", **LINKS}
    files = {"Reader one": float32_file, "Reader two": sample_predictions(demo, "bbox", 1)}
    return [site.submit(token, data, method=name, **fields)["id"] for name, data in files.items()]


@pytest.fixture
def page(browser, site, ids):
    with visit(browser, site, expected="ERR_FAILED") as page:
        page.goto(f"/submissions/{ids[0]}/images/")
        yield page


def totals(page):
    return page.get_by_role("navigation", name="Error type").locator("small")


def totals_at(report, demo, score=None):
    counts = image_errors(report, demo, score).values()
    return [str(sum(one[kind] for one in counts)) for kind in ERRORS]


def slider(page):
    return page.locator("#threshold").get_by_role("slider")


def names(page):
    return page.locator(".picture").evaluate_all("pictures => pictures.map(picture => picture.dataset.name)")


def test_the_totals_follow_the_slider_and_other_pages_keep_it(page, report, demo):
    first = names(page)
    for score in (0.1, 0.8):
        slider(page).fill(str(score))
        expect(totals(page)).to_have_text(totals_at(report, demo, score))
    page.get_by_role("link", name="Next").click()
    expect(page.get_by_text("Page 2 of")).to_be_visible()
    expect(slider(page)).to_have_value("0.8")
    expect(totals(page)).to_have_text(totals_at(report, demo, 0.8))
    page.get_by_role("link", name="Previous").click()
    expect(page.get_by_text("Page 1 of")).to_be_visible()
    assert names(page) == first

    slider(page).fill("0.75")
    expect(page).to_have_url(re.compile("lowest=0.75"))
    page.get_by_role("link", name=re.compile("^Missed")).click()
    images = sum(one["missed"] > 0 for one in image_errors(report, demo, 0.75).values())
    expect(page.get_by_text(f"{images} images, worst first")).to_be_visible()


def test_sorting_at_an_untouched_slider_changes_no_count(page, report, demo):
    page.get_by_role("button", name="Sort at this score").click()
    expect(page.get_by_role("link", name="Back to the best F1")).to_be_visible()
    assert totals(page).all_inner_texts() == totals_at(report, demo)


def test_a_failed_fetch_leaves_true_counts_and_says_so(page, report, demo):
    name = names(page)[0]
    page.locator(".picture > a").first.click()
    viewer = page.get_by_role("dialog")
    hits, missed = (viewer.locator(f"[data-kind={kind}] span") for kind in ("hits", "missed"))
    page.route("**/images/?*", lambda route: route.abort())
    viewer.get_by_role("slider").fill("0")
    expect(viewer.get_by_role("alert")).to_contain_text("could not be loaded")
    counts = image_errors(report, demo)[name]
    assert (int(hits.text_content()), int(missed.text_content())) == (counts["hits"], counts["missed"])
    assert float(viewer.get_by_role("slider").input_value()) == pytest.approx(
        report.subsets["all"]["F1_threshold"]
    )

    page.unroute("**/images/?*")
    viewer.get_by_role("slider").fill("0")
    expect(viewer.get_by_role("alert")).to_be_hidden()
    expect(hits).to_have_text(str(image_errors(report, demo, 0)[name]["hits"]))


def test_the_enlarged_view_keeps_its_keys_after_a_click(page):
    page.locator(".picture > a").first.click()
    viewer = page.get_by_role("dialog")
    viewer.get_by_role("button", name="Zoom in").click()
    views = [viewer.locator("svg").get_attribute("viewBox")]
    for key in ("ArrowRight", "+"):
        page.keyboard.press(key)
        views.append(viewer.locator("svg").get_attribute("viewBox"))
    assert len(set(views)) == 3


def test_the_enlarged_view_steps_through_every_page(page, demo):
    viewer, count = page.get_by_role("dialog"), len(demo.test.names)
    first_page = names(page)
    page.locator(".picture > a").last.click()
    viewer.get_by_role("button", name="Next").click()
    expect(viewer).to_contain_text(f"13 of {count}")
    assert viewer.locator(".caption b").inner_text() == names(page)[0] not in first_page
    page.keyboard.press("Enter")  # the button keeps the focus on the new page
    expect(viewer).to_contain_text(f"14 of {count}")
    viewer.get_by_role("button", name="Previous").focus()
    for position in (13, 12, 11):
        page.keyboard.press("Enter")
        expect(viewer).to_contain_text(f"{position} of {count}")
    viewer.get_by_role("button", name="Close").click()
    expect(page).not_to_have_url(re.compile("#"))
    page.locator(".picture > a").first.click()
    expect(viewer.get_by_role("button", name="Previous")).to_be_disabled()


def test_back_closes_the_enlarged_view(page, ids):
    page.get_by_role("link", name="Result").click()
    page.get_by_role("link", name="Images", exact=True).click()
    page.wait_for_url("**/images/")
    viewer = page.get_by_role("dialog")
    page.locator(".picture > a").first.click()
    viewer.get_by_role("button", name="Next").click()
    page.go_back()
    expect(viewer).to_be_hidden()
    assert page.url.endswith("/images/")

    # Closing it any other way leaves no entry for Back to stop at.
    page.locator(".picture > a").first.click()
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile("/images/$"))
    page.go_back()
    expect(page.locator("#ranking-value")).to_be_visible()


def test_a_comparison_keeps_the_boards_subset(page):
    page.goto("/leaderboards/demo/bbox/?subset=inshore&q=reader")
    page.get_by_role("link", name="vs leader").first.click()
    page.get_by_role("button", name="Compare").click()
    page.wait_for_url(re.compile("dataset=demo"))
    assert "subset=inshore" in page.url
    expect(page.locator("#verdict")).to_contain_text("on the Inshore subset")


def in_view(locator):
    """Whether the whole of it is on the screen, with nothing over it."""
    return locator.evaluate("""element => [...element.getClientRects()].every(box => {
        const { left, right, top, bottom } = box;
        const ends = [left + 3, right - 3].map(x => document.elementFromPoint(x, (top + bottom) / 2));
        return ends.every(found => element.contains(found));
    })""")


@pytest.mark.parametrize("width", [390, 320])
def test_a_phone_shows_a_boards_names_sorted_column_and_links(page, width):
    page.set_viewport_size({"width": width, "height": 1600})
    page.goto("/leaderboards/demo/bbox/?sort=-APM&q=reader")
    row = page.locator("#board tbody tr", has_text="vs leader").first
    assert in_view(page.locator("#board th[aria-sort]:visible"))
    assert all(in_view(link) for link in row.get_by_role("link").all())
    expect(page.get_by_text("sorted by APM, lowest first")).to_be_visible()
    page.locator("#board").get_by_role("link", name="Date").scroll_into_view_if_needed()
    assert in_view(row.get_by_role("link", name="code"))


def test_no_page_scrolls_sideways_on_a_small_phone(page):
    page.set_viewport_size({"width": 320, "height": 600})
    for path in ("/", "/datasets/demo/", "/datasets/demo/browse/", "/leaderboards/demo/bbox/"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path
