"""A researcher's whole way through the site, in Chromium and under its content security policy."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from ssdd_eval import TASKS, evaluate
from ssdd_eval.datasets import sample_predictions
from tests.web.browsing import check_page, sign_up, submit, visit
from tests.web.pages import image_errors

BOARD = "/leaderboards/demo/segm/"
FILLED_PIXELS = """path => {
    const { x, y, width, height } = path.getBBox();
    let filled = 0;
    for (let across = x + 0.5; across < x + width; across++)
        for (let down = y + 0.5; down < y + height; down++)
            filled += path.isPointInFill(new DOMPoint(across, down));
    return filled;
}"""


@pytest.fixture(scope="module")
def runs(site, demo):
    """The ids of three public entries on the mask board, by method."""
    token = site.token("lab")
    fields = {"dataset": "demo", "task": "segm", "public": "true", "code_url": "https://example.org/"}
    return {
        name: site.submit(token, sample_predictions(demo, "segm", seed), method=name, **fields)["id"]
        for seed, name in enumerate(["Run B", "Run C", "Run A"])
    }


def test_sign_up_be_refused_submit_and_publish(browser, site, demo):
    def file(data):
        return {"name": "predictions.json", "mimeType": "application/json", "buffer": data}

    with visit(browser, site) as page, visit(browser, site) as stranger:
        page.goto("/accounts/signup/")
        check_page(page)
        sign_up(page, "grace")

        page.goto("/submit/?dataset=demo")
        page.get_by_label("Rotated boxes").check()
        page.get_by_label("Prediction file").set_input_files(file(sample_predictions(demo, "bbox")))
        page.get_by_label("Method").fill("Typed name")
        page.get_by_text("Details optional").click()
        page.get_by_label("Backbone").fill("Typed backbone")
        page.get_by_label("Extra training data").select_option("No")
        page.get_by_role("button", name="Submit and score").click()
        expect(page.get_by_role("alert")).to_contain_text("bbox")
        expect(page.get_by_label("Rotated boxes")).to_be_checked()
        expect(page.get_by_label("Method")).to_have_value("Typed name")
        expect(page.get_by_label("Backbone")).to_have_value("Typed backbone")
        expect(page.get_by_label("Extra training data")).to_have_value("False")
        expect(page.get_by_text("20 of 20 submissions left")).to_be_visible()
        check_page(page)

        good = sample_predictions(demo, "rbox")
        submit(page, file(good), "demo", "rbox", "Typed name")
        ap = evaluate(good, demo, "rbox", bootstrap=0).subsets["all"]["AP"]
        expect(page.locator("#ranking-value")).to_have_text(f"{100 * ap:.1f}")
        check_page(page)

        assert stranger.request.get(page.url).status == 404
        page.get_by_role("button", name="Publish").click()
        expect(page.get_by_text("The entry is public.")).to_be_visible()
        stranger.goto("/leaderboards/demo/rbox/")
        expect(stranger.get_by_role("link", name="Typed name")).to_be_visible()
        page.get_by_role("button", name="Unpublish").click()
        expect(page.get_by_text("The entry is private.")).to_be_visible()
        assert stranger.request.get(page.url).status == 404

        page.get_by_role("link", name="My submissions").click()
        check_page(page)


def test_sort_filter_and_export_without_javascript(browser, site, runs):
    with visit(browser, site, java_script_enabled=False) as page:
        page.goto(BOARD + "?q=run")
        names = page.locator("#board .method > a")
        page.get_by_role("link", name="Method").click()
        expect(names).to_have_text(["Run A", "Run B", "Run C"])
        page.get_by_role("link", name="Method").click()
        page.get_by_role("link", name="Inshore").click()
        expect(names).to_have_text(["Run C", "Run B", "Run A"])
        page.get_by_label("Search").fill("run C")
        page.get_by_role("button", name="Filter").click()
        expect(names).to_have_text(["Run C"])
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        assert download.value.suggested_filename == "demo-segm-inshore.csv"
        assert len(download.value.path().read_text("utf-8-sig").splitlines()) == 2


def test_a_table_and_a_figure_without_javascript(browser, site, runs):
    with visit(browser, site, java_script_enabled=False) as page:
        page.goto(BOARD)
        page.get_by_label("Tick Run A").check()
        page.get_by_role("button", name="Make a table").click()
        page.get_by_text("Rows add or remove").click()
        page.get_by_label("Run C ·").check()
        page.get_by_text("Columns any metric").click()
        page.get_by_label("inshore.AP50", exact=True).check()
        page.get_by_label("Compare against").select_option(label="Run A")
        page.get_by_role("button", name="Update").click()
        expect(page.locator("#paper-table .method > a")).to_have_text(["Run A", "Run C"])
        expect(page.locator("#paper-table")).to_contain_text(re.compile("InshoreAP50.*p-value", re.DOTALL))
        page.get_by_role("link", name="Curves").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="PDF").click()
        assert download.value.path().read_bytes().startswith(b"%PDF")


def test_ticks_last_from_my_submissions_to_a_board(browser, site, runs, demo):
    file = {
        "name": "masks.json",
        "mimeType": "application/json",
        "buffer": sample_predictions(demo, "segm", 5),
    }
    with visit(browser, site) as page:
        sign_up(page, "tove")
        submit(page, file, "demo", "segm", "Private net")
        page.goto("/submissions/")
        page.get_by_label("Tick Private net").check()
        page.goto(BOARD + "?q=run+b")
        page.get_by_label("Tick Run B").check()
        expect(page.locator("#ticks output")).to_have_text("2 ticked, 1 of them on other pages")
        page.get_by_role("button", name="Make a table").click()
        expect(page.locator("#paper-table .method > a")).to_have_text(["Run B", "Private net"])
        page.get_by_text("Rows add or remove").click()
        page.get_by_text("Columns any metric").click()
        check_page(page)
        page.get_by_label("Private net ·").uncheck()
        page.get_by_role("button", name="Update").click()
        expect(page.locator("#paper-table .method > a")).to_have_text(["Run B"])

        page.goto(BOARD)
        expect(page.get_by_label("Tick Run B")).to_be_checked()
        expect(page.locator("#ticks output")).to_have_text("1 ticked")
        page.get_by_role("button", name="Clear the ticks").click()
        page.reload()
        expect(page.get_by_label("Tick Run B")).not_to_be_checked()


def test_explore_by_slider_and_keyboard(browser, site, runs, demo):
    report = evaluate(sample_predictions(demo, "segm"), demo, "segm", bootstrap=0)
    with visit(browser, site) as page:
        page.goto(f"/submissions/{runs['Run B']}/images/")
        check_page(page)
        page.get_by_role("link", name="Inshore").click()
        page.get_by_role("link", name=re.compile("^Missed")).click()
        missed = page.locator(".gallery path.missed")
        expect(missed).to_have_count(report.errors()["inshore"]["missed"])

        names = page.locator(".picture").evaluate_all(
            "pictures => pictures.map(picture => picture.dataset.name)"
        )
        for score in (0.8, 0):
            page.locator("#threshold").get_by_role("slider").fill(str(score))
            counts = [image_errors(report, demo, score)[name] for name in names]
            expect(missed).to_have_count(sum(one["missed"] for one in counts))
            expect(page.locator(".gallery path.hits:not(.below)")).to_have_count(
                sum(one["hits"] for one in counts)
            )
            expect(page.locator(".picture [data-kind=hits] span")).to_have_text(
                [str(one["hits"]) for one in counts]
            )

        first = page.locator(".picture > a").first
        first.press("Enter")
        viewer = page.get_by_role("dialog")
        width, height = demo.test.size[demo.test.names.index(names[0])].tolist()
        page.keyboard.press("+")
        page.keyboard.press("ArrowRight")
        view = [float(number) for number in viewer.locator("svg").get_attribute("viewBox").split()]
        assert view == pytest.approx([0.3 * width, height / 4, width / 2, height / 2])
        viewer.get_by_role("slider").fill("1")
        expect(viewer.locator("path.hits:not(.below)")).to_have_count(0)
        check_page(page)
        viewer.get_by_role("button", name="Next").click()
        expect(viewer).to_contain_text(names[1])
        page.keyboard.press("Escape")
        expect(first).to_be_focused()


def test_a_semantic_entry_from_the_form_to_the_enlarged_view(browser, site, demo):
    sample = TASKS["semantic"].sample(demo)
    tallies = evaluate(sample, demo, "semantic", bootstrap=0).tallies()
    with visit(browser, site, viewport={"width": 390, "height": 800}) as page:
        sign_up(page, "olaf")
        file = {"name": "masks.zip", "mimeType": "application/zip", "buffer": sample}
        submit(page, file, "demo", "semantic", "U-Net")

        page.get_by_role("link", name="Images", exact=True).click()
        page.wait_for_url("**/images/")  # and for its scripts, without which a click opens the bare image
        page.locator(".picture > a").first.click()
        viewer = page.get_by_role("dialog")
        expect(viewer.get_by_role("slider")).to_have_count(0)
        image = demo.test.names.index(viewer.locator(".caption b").inner_text())
        for kind, counts in tallies.items():
            assert viewer.locator(f"path.{kind}").evaluate(FILLED_PIXELS) == counts[image]
        viewer.get_by_label("Overlay").uncheck()
        expect(viewer.locator("path.right_pixels")).to_be_hidden()
        check_page(page)

        page.set_viewport_size({"width": 390, "height": 800})
        page.goto("/leaderboards/demo/semantic/")
        tabs = page.get_by_role("navigation", name="Task").get_by_role("link").all()
        assert (len(tabs), len({tab.bounding_box()["y"] for tab in tabs})) == (len(TASKS), 1)


def test_outlines_lie_where_the_labels_say(browser, site, demo):
    with visit(browser, site) as page:
        page.goto("/datasets/demo/browse/?task=rbox&subset=dense_berthed")
        bounds = "paths => paths.map(p => p.getBBox()).map(b => [b.x, b.y, b.x + b.width, b.y + b.height])"
        drawn = np.array(page.locator("path.label").evaluate_all(bounds))
    labels = demo.labels("rbox").of_images(demo.subsets["dense_berthed"])
    assert drawn == pytest.approx(labels.shapes.bounds.T, abs=0.06)


def test_compare_two_entries(browser, site, runs):
    with visit(browser, site) as page:
        page.goto(f"/submissions/{runs['Run A']}/")
        page.get_by_role("link", name="Compare with").click()
        page.get_by_label("Entry B").select_option(runs["Run C"])
        page.get_by_role("button", name="Compare").click()
        expect(page.locator("#verdict")).to_contain_text(re.compile("Run A .* Run C: .* paired 95% interval"))
        expect(page.locator(".pair")).to_have_count(6)
        check_page(page)
        page.locator(".picture > a").first.click()
        expect(page.get_by_role("dialog")).to_contain_text("· A")


def test_the_other_public_pages(browser, site, runs):
    with visit(browser, site) as page:
        for path in ("/", BOARD, "/datasets/demo/", "/rules/"):
            page.goto(path)
            check_page(page)
