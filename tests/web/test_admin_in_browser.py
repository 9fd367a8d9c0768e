"""Staff with pages that have gone stale."""

import re

import pytest
from playwright.sync_api import expect

from ssdd_eval.datasets import sample_predictions
from tests.web.browsing import visit


@pytest.fixture(scope="module")
def admin(browser, site):
    with visit(browser, site) as page:
        page.goto("/admin/")
        page.locator("[name=login]").fill("admin")
        page.locator("[name=password]").fill(re.search(r"Password: (\S+)", site.log)[1])
        page.locator("[name=password]").press("Enter")
        page.wait_for_url("**/admin/")
        yield page


@pytest.fixture(scope="module")
def token(site):
    return site.token("reviewed")


@pytest.fixture
def address(site, token, demo):
    """Of a public entry in the API. It is deleted afterwards, as other tests read this site's boards."""
    entry = site.submit(token, sample_predictions(demo, "bbox"), dataset="demo", public=True)
    yield (address := f"/api/v1/submissions/{entry['id']}")
    site.http.delete(address, headers={"Authorization": f"Bearer {token}"})


def save(page):
    with page.expect_navigation():
        page.locator("[name=_save]").click()


def test_saving_one_field_keeps_what_the_owner_changed(admin, site, token, address):
    id, changes = address.rpartition("/")[2], {"public": False, "authors": "A. Author"}
    admin.goto(f"/admin/ssdd/submission/{id}/change/")
    site.http.patch(address, json=changes, headers={"Authorization": f"Bearer {token}"})
    admin.get_by_label("Backbone").fill("ResNet-50")
    save(admin)
    entry = site.entry(token, id)
    details = entry["details"]
    assert (entry["public"], details["authors"], details["backbone"]) == (False, "A. Author", "ResNet-50")


def test_an_open_review_does_not_release_what_was_rejected_since(admin, site, token, address):
    id = address.rpartition("/")[2]
    admin.goto(f"/admin/ssdd/submission/?q={id}")
    admin.locator("#action-toggle").check()
    admin.locator("[name=action]").select_option("hold_for_review")
    with admin.expect_navigation():
        admin.get_by_role("button", name="Run").click()
    colleague = admin.context.new_page()
    for page in (admin, colleague):
        page.goto(f"/admin/ssdd/heldsubmission/{id}/change/")
    for page, decision in ((colleague, "Reject:"), (admin, "Release:")):
        page.get_by_label(decision).check()
        page.locator("[name=reason]").fill("I have looked at it.")
        save(page)
    assert site.entry(token, id)["hold"] == "rejected"
    expect(admin.get_by_text("has changed since you opened the page")).to_be_visible()
