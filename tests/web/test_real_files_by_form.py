"""Real detectors' files, through the form in Chromium, in both set-ups."""

import json
from contextlib import ExitStack
from itertools import product

import pytest

from tests.server.processes import Postgres, Redis, Site
from tests.web.browsing import sign_up, submit, visit

TASKS = ("bbox", "rbox", "segm")
COLUMNS = ("AP", "AP50", "AP75", "APS", "APM", "APL")


@pytest.fixture(params=["sqlite", "postgres-redis-celery"])
def real_site(request, ssdd_path):
    with ExitStack() as running:
        services = {}
        if request.param != "sqlite":
            postgres, redis = running.enter_context(Postgres()), running.enter_context(Redis())
            services = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}
        yield running.enter_context(Site(SSDD_DATA=ssdd_path, SSDD_PROCESSES=1, **services))


def test_the_boards_show_the_numbers_of_pycocotools(real_predictions, browser, real_site):
    cases = json.loads((real_predictions / "cases.json").read_text())
    cases = [case for case in cases if case["file"].startswith(("real/json", "real/dota"))]
    assert {case["task"] for case in cases} == set(TASKS)

    with visit(browser, real_site) as page:
        sign_up(page, "ada")
        for case in cases:
            submit(page, real_predictions / case["file"], "ssdd", case["task"], case["file"], public=True)

        for task, subset in product(TASKS, ("all", "inshore")):
            page.goto(f"/leaderboards/ssdd/{task}/?subset={subset}")
            entries = {
                entry["method"]: entry for entry in real_site.board("ssdd", task, subset=subset)["entries"]
            }
            for case in (case for case in cases if case["task"] == task):
                right = json.loads((real_predictions / case["scores"]).read_text())[subset]
                cells = (
                    page.locator("#board tr", has_text=case["file"]).locator("td.number").all_inner_texts()
                )
                shown = [cell.lstrip("≈ ") for cell in cells[: len(COLUMNS)]]
                assert shown == [f"{100 * right[name]:.1f}" for name in COLUMNS]
                for name in COLUMNS:
                    assert entries[case["file"]]["metrics"][name] == pytest.approx(right[name], abs=1e-9)
