from dataclasses import replace

import numpy as np
import pytest

from ssdd_eval import TASKS
from ssdd_eval.datasets import Split
from ssdd_eval.datasets.model import make_labels
from ssdd_server.models import ReportedResult
from ssdd_server.services import datasets, loading
from ssdd_server.web import statistics
from tests.web.pages import read


def one_ship(task, numbers, area=()):
    size = np.array([[200, 100]])
    return Split(("a",), np.array([1]), size, {task: make_labels(task, [0], [numbers], size, area)})


@pytest.mark.parametrize(
    ("task", "split", "right"),
    [
        (
            "bbox",
            one_ship("bbox", [40, 10, 20, 40]),
            {"width": 20, "height": 40, "aspect": 0.5, "area": 800, "across": 25, "up": 70},
        ),
        (
            "rbox",
            one_ship("rbox", [50, 10, 54, 13, 24, 53, 20, 50]),
            {"length": 50, "breadth": 5, "elongation": 10, "angle": 36.8699, "area": 250}
            | {"across": 18.5, "up": 68.5},
        ),
        (
            "segm",
            one_ship("segm", [[0, 0, 30, 0, 0, 40]], [600]),
            {"area": 600, "perimeter": 120, "share": 3},
        ),
    ],
)
def test_a_ship_is_measured_as_by_hand(task, split, right):
    measured = {name: values.item() for name, values in statistics.MEASURES[task](split).items()}
    assert measured == pytest.approx(right, abs=1e-4)


def test_a_label_with_no_height_is_left_out_of_the_charts_that_cannot_hold_it(demo):
    flat = replace(demo, test=one_ship("bbox", [40, 10, 20, 0]), load_train=None)
    assert [chart.title for chart in statistics.charts(flat, "bbox")] == ["Size", "Centre"]


def test_the_official_release_has_its_published_counts(client, store, ssdd):
    loading.load(replace(ssdd, files=None))
    for task, sizes in {"bbox": "333 193 20", "rbox": "319 219 8", "segm": "353 191 2"}.items():
        page = read(client, "/datasets/ssdd/", task=task)
        assert page.one(id="sizes").rows()[1][2:] == sizes.split()
        assert page.one(id="subsets").rows()[1][1:] == ["46", "172"]
        assert "928 images 2041 ships" in page.text
        assert "Width, px: median 500, from 214 to 668" in page.text


def test_the_browser_draws_every_label_on_its_own_image(client, board, demo):
    ships = np.bincount(demo.labels("bbox").image)[demo.subsets["inshore"]]
    for task in TASKS:
        assert len(read(client, "/datasets/demo/", task=task).all("figure")) == 2 + len(
            statistics.CHARTS[task]
        )
        scenes = read(client, "/datasets/demo/browse/", task=task, subset="inshore").all("figure", "scene")
        assert [len(scene.all("path", "label")) for scene in scenes] == ships.tolist()
    image = client.get(scenes[0].one("image").attrs["href"])
    assert image["Content-Type"] == "image/jpeg"
    assert image.getvalue() == demo.read_image(scenes[0].attrs["data-name"])


def test_reported_results_stand_apart_from_the_board(client, store, demo):
    loading.load(replace(demo, name="ssdd", files=None))
    board = datasets.find_board("ssdd", "bbox")
    ReportedResult.objects.create(board=board, method="Added", AP50=0.9, source="A paper", split="Official")
    paper, added = read(client, "/leaderboards/ssdd/bbox/reported/").all("section")

    rows = paper.one("table").rows()
    assert (len(rows), rows[0]) == (23, ["ATSS", "ResNet50+FPN", "57.3", "54.0", "66.1", "44.8", "13.0"])
    assert [row[0] for row in rows if "†" in row[0]] == ["YOLO X †", "Proposed †"]
    assert all(words in paper.text for words in ("split not stated", "is 55.0", "is 61.9"))
    assert added.one("table").rows() == [["Added", "", "90.0", "–"]]
    assert "No public entries yet" in read(client, board.get_absolute_url()).text
    assert not read(client, "/leaderboards/ssdd/rbox/reported/").all("table")


def test_rows_of_one_paper_are_one_table(client, board):
    rows = [("", "Official"), ("https://example.org/paper", "Official"), ("", "Random"), ("", "official ")]
    for url, split in rows:
        ReportedResult.objects.create(board=board, method="M", AP=0.5, source="Paper", url=url, split=split)
    tables = read(client, "/leaderboards/demo/bbox/reported/").all("section")
    assert [len(table.one("table").rows()) for table in tables] == [3, 1]
    assert tables[0].one("a").attrs["href"] == "https://example.org/paper"
