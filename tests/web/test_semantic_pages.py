"""The pages of a task that has no AP, no curves and no scores."""

import csv
import io
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ssdd_eval import TASKS, compare, evaluate
from ssdd_eval.statistics.shares import image_shares
from ssdd_server.models import Submission
from tests.server.fixtures import enter, find_board, score_all
from tests.web.costly import COSTLY
from tests.web.pages import parse, percent, read

BOARD = "/leaderboards/demo/semantic/"
METRICS = ("IoU", "mIoU", "Dice", "precision", "recall")
COUNTS = ("right_pixels", "false_pixels", "missed_pixels")
SEMANTIC = TASKS["semantic"]


@pytest.fixture
def board(board):
    return find_board("demo", "semantic")


def counts(picture):
    return [int(picture.one("span", kind).one("span").text.replace(",", "")) for kind in COUNTS]


def test_the_sample_goes_through_the_form_to_the_board_and_its_exports(owner, board, demo):
    links = [link.attrs["href"] for link in read(owner, "/submit/").all("a") if "download" in link.attrs]
    assert (len(links), links[-1]) == (len(TASKS), "/samples/demo/semantic.zip")
    assert owner.get("/samples/demo/semantic.json").status_code == 404
    sample = owner.get(links[-1]).getvalue()
    fields = {"task": "semantic", "method": "U-Net", "public": "on"}
    owner.post("/submit/", fields | {"file": SimpleUploadedFile("masks.zip", sample)})
    score_all()
    report = evaluate(sample, demo, "semantic")
    right = report.subsets["all"]

    page = read(owner, BOARD)
    (row,) = page.one(id="board").rows()
    assert [row[2], *row[5:9]] == [percent(right[key]) for key in METRICS]
    assert not page.all("nav", **{"aria-label": "Size standard"})
    (row,) = csv.DictReader(io.StringIO(owner.get(BOARD + "export.csv").content.decode("utf-8-sig")))
    assert [float(row[key]) for key in ("IoU", "IoU_low", "IoU_high")] == [right["IoU"], *right["IoU_ci"]]
    assert "& mIoU & Dice & P & R" in owner.get(BOARD + "export.tex").text

    path = Submission.objects.get().get_absolute_url()
    result = read(owner, path)
    assert [row[2:-1] for row in result.one(id="errors").rows()] == [
        [f"{errors[kind]:,}" for kind in COUNTS] for errors in report.errors().values()
    ]
    assert f"IoU {percent(right['IoU'])}" in owner.get(path + "badge.svg").text
    for address in (BOARD, path, path + "images/", "/submissions/", "/datasets/demo/?task=semantic"):
        words = read(owner, address).one("main").text
        assert not re.search(r"\bAP\b|F1|etections|against recall", words), address


def test_the_form_takes_a_threshold_for_every_task(owner, board, demo):
    def send(task, threshold):
        file = SimpleUploadedFile("masks.json", TASKS["segm"].sample(demo))
        return owner.post("/submit/", {"task": task, "method": task, "file": file, "threshold": threshold})

    assert "Enter a number" in parse(send("semantic", "high"), 422).text
    assert [send(*fields).status_code for fields in (("semantic", "0.7"), ("segm", "0.7"))] == [302, 302]
    score_all()
    right = evaluate(TASKS["segm"].sample(demo), demo, "semantic", threshold=0.7, bootstrap=0)
    page = read(owner, Submission.objects.get(method="semantic").get_absolute_url())
    assert page.one(id="ranking-value").text == percent(right.subsets["all"]["IoU"])
    assert right.read_as in page.text
    path = Submission.objects.get(method="segm").get_absolute_url()
    assert {row[-1] for row in read(owner, path).all("table", "scores")[-1].rows()} == {"0.700"}
    explorer = read(owner, path + "images/", subset="inshore")
    assert explorer.one(id="threshold").one(type="range").attrs["value"] == "0.7"


def test_a_tab_drops_the_sizes_and_the_sort_that_its_board_lacks(client, board):
    page = read(client, "/leaderboards/demo/bbox/", sizes="ssdd", sort="APS_ssdd", subset="inshore")
    assert page.one("nav", "tabs").all("a")[-1].attrs["href"] == BOARD + "?subset=inshore"


def test_the_explorer_orders_images_by_wrong_pixels_and_the_comparison_by_share(client, board, alice, demo):
    a, b = enter(alice, board, method="A"), enter(alice, board, seed=1, method="B")
    comparison = compare(SEMANTIC.sample(demo), SEMANTIC.sample(demo, 1), demo, "semantic")
    tallies = [report.tallies() for report in (comparison.a, comparison.b)]
    wrong_a = tallies[0]["false_pixels"] + tallies[0]["missed_pixels"]

    page = read(client, a.get_absolute_url() + "images/")
    assert not page.all("input", type="range")
    pictures = page.all("figure", "picture")
    images = [demo.test.names.index(picture.attrs["data-name"]) for picture in pictures]
    assert wrong_a[images].tolist() == sorted(wrong_a, reverse=True)[:12]
    assert list(map(counts, pictures)) == [[tallies[0][kind][image] for kind in COUNTS] for image in images]

    page = read(client, "/compare/", a=a.pk, b=b.pk)
    assert [row[1:3] for row in page.one(id="differences").rows()] == [
        [percent(row["IoU_a"]), percent(row["IoU_b"])] for row in comparison.to_dict()["subsets"].values()
    ]
    assert not page.all("svg", "chart")
    pairs = read(client, "/compare/images/", a=a.pk, b=b.pk).all("div", "pair")
    shares = abs(image_shares([comparison.a], [comparison.b], "all"))
    images = [demo.test.names.index(pair.all("figure")[0].attrs["data-name"]) for pair in pairs]
    assert shares[images].tolist() == sorted(shares, reverse=True)[:6]


def test_a_page_of_noise_is_light_and_says_that_it_is_simplified(client, board, alice, demo):
    entry = enter(alice, board, COSTLY["pixel noise"].write(demo))
    response = client.get(entry.get_absolute_url() + "images/")
    assert len(response.content) < 930_000
    for picture in parse(response).all("figure", "picture"):
        caveat = picture.one("span", "caveat")
        assert "hidden" not in caveat.attrs and "larger pixels" in caveat.text
