"""A model's way from the form to the board, in Chromium."""

import re

from playwright.sync_api import expect

from ssdd_client.cli import main
from ssdd_server.sandbox.process import why_unavailable
from tests.models import graphs
from tests.needs import need
from tests.web.browsing import check_page, sign_up, visit


def test_a_model_is_run_and_marked(browser, site, capsys):
    need(why_unavailable() is None, "this machine cannot run models")
    with visit(browser, site) as page:
        sign_up(page, "mona")
        page.goto("/submit/?dataset=demo&task=bbox")
        file = {"name": "spots.onnx", "mimeType": "application/octet-stream", "buffer": graphs.bright_spots()}
        page.get_by_label("ONNX model").set_input_files(file)
        page.get_by_label("Method").fill("Bright spots")
        page.get_by_label("Show it on the leaderboard").check()
        page.get_by_role("button", name="Submit and score").click()
        expect(page.locator("#measured")).to_contain_text("GFLOPs", timeout=120_000)  # with no reload
        page.get_by_role("button", name="Offer it for download").click()
        expect(page.get_by_role("button", name="Keep it private")).to_be_visible()
        address = page.url
        milliseconds = page.locator("#measured dd").last.inner_text().split()[0]

        page.goto("/leaderboards/demo/bbox/")
        page.get_by_label("Verified", exact=True).select_option("Verified only")
        page.get_by_role("button", name="Filter").click()
        expect(page.locator("#board .method > a")).to_have_text(["Bright spots"])
        expect(page.locator("#frontier td.measured")).to_have_text(milliseconds)
        check_page(page)

    assert main(["leaderboard", "--dataset", "demo", "--verified", "--url", site.url]) == 0
    printed = capsys.readouterr().out
    (row,) = [line for line in printed.splitlines() if "(verified)" in line]
    assert "1 of 1 methods" in printed and row.split()[-1] == milliseconds
    assert main(["table", address, "--task", "bbox", "--columns", "milliseconds", "--url", site.url]) == 0
    assert re.search(rf"Bright spots +1 +{milliseconds}", capsys.readouterr().out)
