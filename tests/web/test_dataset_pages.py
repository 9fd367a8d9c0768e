from dataclasses import replace

import numpy as np

from ssdd_eval import TASKS
from ssdd_eval.present.dataset_charts import SHIPS
from ssdd_server.models import ReportedResult
from ssdd_server.services import loading
from tests.server.fixtures import find_board
from tests.web.pages import read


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
            SHIPS[TASKS[task].label_kind].charts
        )
        pictures = read(client, "/datasets/demo/browse/", task=task, subset="inshore").all(
            "figure", "picture"
        )
        assert [len(picture.all("path")) for picture in pictures] == ships.tolist()
    image = client.get(pictures[0].one("image").attrs["href"])
    assert image["Content-Type"] == "image/jpeg"
    assert image.getvalue() == demo.read_image(pictures[0].attrs["data-name"])


def test_the_rules_explain_every_task_metric_count_and_size(client, board):
    page = read(client, "/rules/")
    for task in TASKS.values():
        for text in (task.rule, *(one.meaning for one in (*task.metrics.values(), *task.counts))):
            assert text and text in page.text
    assert "It is given only for rotated boxes." in page.text
    assert "small under 1024 px² and large over 9216 px²" in page.text


def test_reported_results_stand_apart_from_the_board(client, store, demo):
    loading.load(replace(demo, name="ssdd", files=None))
    board = find_board("ssdd", "bbox")
    ReportedResult.objects.create(
        board=board, method="Added", metrics={"AP50": 0.9}, source="A paper", split="Official"
    )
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
        ReportedResult.objects.create(
            board=board, method="M", metrics={"AP": 0.5}, source="Paper", url=url, split=split
        )
    tables = read(client, "/leaderboards/demo/bbox/reported/").all("section")
    assert [len(table.one("table").rows()) for table in tables] == [3, 1]
    assert tables[0].one("a").attrs["href"] == "https://example.org/paper"
