"""A whole challenge on real SSDD, from its TOML file to the final ranks."""

import io
import json
import sqlite3
import zipfile
from contextlib import closing

import pytest
from playwright.sync_api import expect

from ssdd_eval.datasets.parts import draw_public
from tests.evaluator import oracle
from tests.web.browsing import check_page, sign_up, visit
from tests.web.pages import percent

PAGE = "/challenges/strait/"
TOML = """
name = "strait"
title = "Ships in the strait"
description = "rules.md"
data = {data}
tasks = ["bbox"]
final_entries = 1

[[phases]]
name = "main"
opens = 2020-03-01T00:00:00Z
closes = 2999-01-01T00:00:00Z
daily_quota = 2
"""


def load(site, folder, data):
    (folder / "rules.md").write_text("# Prizes\nThe winner gets **a boat**. <script>alert(1)</script>")
    (folder / "strait.toml").write_text(TOML.format(data=json.dumps(str(data))))
    site.manage("load_challenge", folder / "strait.toml")


def reach_deadline(site):
    with closing(sqlite3.connect(site.home / "db.sqlite3", timeout=30, autocommit=True)) as database:
        database.execute(
            "UPDATE ssdd_phase SET closes = (SELECT max(created_at) FROM ssdd_submission) "
            "WHERE challenge_id = (SELECT id FROM ssdd_challenge WHERE name = 'strait')"
        )


def moved(rows, pixels):
    return [row | {"bbox": [row["bbox"][0] + pixels, *row["bbox"][1:]]} for row in rows]


def upload(page, method, rows):
    page.goto(PAGE)
    page.get_by_role("link", name="Submit predictions").click()
    file = {"name": "boxes.json", "mimeType": "application/json", "buffer": json.dumps(rows).encode()}
    page.get_by_label("Prediction file").set_input_files(file)
    page.get_by_label("Method").fill(method)
    page.get_by_role("button", name="Submit and score").click()
    return page.locator("#ranking-value").inner_text()


def pycocotools_ap(dataset, chosen, rows):
    labels = dataset.labels("bbox")
    ships = [
        {"image_id": int(dataset.test.ids[image]), "bbox": box, "area": box[2] * box[3]}
        for image, box in zip(labels.image, labels.numbers(), strict=True)
    ]
    return oracle.cocoeval("bbox", oracle.images_of(dataset, chosen), ships, rows).stats[0]


def test_from_loading_to_the_final_ranks(browser, site, ssdd, ssdd_path, real_predictions, tmp_path):
    real = json.loads((real_predictions / "real/json/bbox_ultralytics.json").read_text())
    real = [row for row in real if row["score"] > 0.05]
    files = {"Best": real, "Picked": moved(real, 6), "Rival": moved(real, 1), "Close": moved(real, 1.01)}
    load(site, tmp_path, ssdd_path)
    ((secret,),) = site.query("SELECT secret FROM ssdd_challenge WHERE name = 'strait'")
    public = draw_public(ssdd.test.names, secret, 0.3)

    with (
        visit(browser, site, timezone_id="Asia/Shanghai") as ada,
        visit(browser, site, java_script_enabled=False) as ben,
    ):
        sign_up(ben, "ben")
        sign_up(ada, "ada")
        ada.goto("/submit/?dataset=strait")
        expect(ada.locator("#why-not")).to_contain_text("not joined")
        ada.get_by_role("link", name="Read the rules and join").click()
        expect(ada.locator("#rules")).to_contain_text("a boat. <script>")
        expect(ada.locator(".dates time").first).to_have_text(
            "1 March 2020, 00:00 UTC (1 March, 08:00 your time)"
        )
        ada.get_by_role("button", name="Accept the rules and join").click()
        ada.get_by_label("Team name").fill("Lighthouse")
        ada.get_by_role("button", name="Rename").click()
        ada.get_by_label("Invite by username").fill("ben")
        ada.get_by_role("button", name="Invite", exact=True).click()
        expect(ada.get_by_text("ben is invited")).to_be_visible()

        ben.get_by_role("link", name="Challenges", exact=True).click()
        ben.get_by_role("link", name="Ships in the strait").click()
        ben.get_by_role("button", name="Join this team").click()
        ben.get_by_role("link", name="Overview").click()
        with ben.expect_download() as download:
            ben.get_by_role("link", name="Download the data").click()
        names = zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())).namelist()
        assert sum(name.endswith(".jpg") for name in names) == 928 + 232

        for method in ("Best", "Picked"):
            assert upload(ada, method, files[method]) == percent(pycocotools_ap(ssdd, public, files[method]))
        ben.goto("/submit/?dataset=strait")
        expect(ben.locator("#why-not")).to_contain_text("quota")
        ben.get_by_role("link", name="Lighthouse").click()
        ben.get_by_role("button", name="Pick Picked").click()
        expect(ben.get_by_role("button", name="Unpick Picked")).to_be_visible()
        for name in ("Rival", "Close"):
            token = site.token(name)
            site.http.post("/api/v1/challenges/strait/join", headers={"Authorization": f"Bearer {token}"})
            site.submit(token, json.dumps(files[name]).encode(), dataset="strait", method=name)
        ada.goto(PAGE + "team/")
        check_page(ada)
        assert ben.request.get("/leaderboards/strait-final/bbox/").status == 404

        reach_deadline(site)
        ada.goto(PAGE)
        expect(ada.get_by_role("heading", name="Final ranks")).to_be_visible(timeout=60_000)  # with no reload
        check_page(ada)
        ada.get_by_role("link", name="Final board").click()

        counted = {"Lighthouse": files["Picked"], "Rival": files["Rival"], "Close": files["Close"]}
        final = {team: pycocotools_ap(ssdd, ~public, rows) for team, rows in counted.items()}
        rows = site.board("strait-final")["entries"]
        assert {row["team"]: row["ranking_value"] for row in rows} == pytest.approx(final, abs=1e-9)
        assert [row["rank"] for row in rows] == [
            1 + sum(ap > final[row["team"]] for ap in final.values()) for row in rows
        ]
        expect(ada.locator("#board .method > a")).to_have_text([row["team"] for row in rows])
        expect(ada.locator("#board .key")).to_have_text(
            [mark + percent(final[row["team"]]) for mark, row in zip(("", "≈ ", ""), rows, strict=True)]
        )
        on_public = {
            team: pycocotools_ap(ssdd, public, rows)
            for team, rows in (counted | {"Lighthouse": real}).items()
        }
        fall = 2 - sum(ap > on_public["Lighthouse"] for ap in on_public.values())
        expect(ada.locator("#board .move").last).to_have_text(f"▼ {fall}" if fall else "=")
        expect(ada.locator("#own-rank")).to_contain_text("rank 3")
        check_page(ada)
