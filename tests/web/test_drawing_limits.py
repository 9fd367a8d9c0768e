"""However costly an entry or a dataset is to draw, its pages stay light and its counts stay right."""

import json
from dataclasses import replace

import pytest
from pycocotools import mask as coco_mask

from ssdd_server.errors import Unavailable
from ssdd_server.services import loading
from ssdd_server.services.labels import for_scoring
from tests.server.fixtures import enter, find_board
from tests.web.costly import COSTLY, made_up_dataset
from tests.web.pages import painted, parse, read

MOST_BYTES = 930_000  # the rest of 1 MB is for styles and scripts


def counts(picture):
    return {
        one.attrs["data-kind"]: int(one.one("span").text.replace(",", ""))
        for one in picture.all("span")
        if "data-kind" in one.attrs
    }


@pytest.fixture
def masks(store):
    loading.load(made_up_dataset("small", 12, 4, 400), public_labels=True)
    return find_board("small", "segm")


@pytest.mark.parametrize("name", ["specks", "a few specks", "long outlines", "huge coordinates and scores"])
def test_the_pages_of_a_costly_entry_are_light(client, masks, alice, name):
    board = find_board("small", COSTLY[name].task)
    entry = enter(alice, board, COSTLY[name].write(for_scoring(board.version)))
    explorer = client.get(entry.get_absolute_url() + "images/")
    assert len(explorer.content) < MOST_BYTES
    pictures = parse(explorer).all("figure", "picture")
    assert [len(picture.all("title")) for picture in pictures] == [100] * 12
    simplified = [len(picture.all("path", "simplified")) for picture in pictures]
    assert [counts(picture).get("simplified") for picture in pictures] == simplified
    assert any(simplified) == (board.task == "segm")

    other = enter(alice, board, method="Other")
    pairs = client.get("/compare/images/", {"a": entry.pk, "b": other.pk})
    assert len(pairs.content) < MOST_BYTES
    assert len(parse(pairs).all("div", "pair")) == 6


def test_a_page_and_what_its_slider_fetches_share_one_budget(client, masks, alice):
    rows = json.loads(COSTLY["a few specks"].write(for_scoring(masks.version)))
    rows = [row | {"score": at % 100 / 100} for at, row in enumerate(rows)]
    path = enter(alice, masks, json.dumps(rows).encode()).get_absolute_url() + "images/"
    page, lower = (client.get(path, {"score": 0.5, "part": part}) for part in ("", "lower"))
    assert len(page.content) + len(lower.content) < MOST_BYTES
    assert [markup.count("<path") for markup in lower.json()["lower"]] == [50] * 12
    assert not parse(page).all("path", "simplified")  # the best detections are served first


def test_the_ships_of_crowded_images_are_all_counted(client, store, alice):
    dataset = made_up_dataset("crowded", 12, 1_500, 400, label_kinds=["bbox"])
    loading.load(dataset, public_labels=True)
    rows = [{"image_id": 1, "score": 0.5, "bbox": box} for box in dataset.labels("bbox").numbers()[-30:]]
    entry = enter(alice, find_board("crowded", "bbox"), json.dumps(rows).encode())
    explorer, browser = (
        client.get(entry.get_absolute_url() + "images/"),
        client.get("/datasets/crowded/browse/"),
    )
    for response in (explorer, browser):
        assert len(response.content) < MOST_BYTES
        for picture in parse(response).all("figure", "picture"):
            drawn = len(picture.all("path")) - len(picture.all("title"))
            assert f"Ships counted but not drawn: {1500 - drawn:,}" in picture.text
    missed = [counts(picture)["missed"] for picture in parse(explorer).all("figure", "picture")]
    assert missed == [1500] * 11 + [1470]


@pytest.mark.filterwarnings("ignore:__array__ implementation")  # pycocotools' decode
def test_a_real_detectors_masks_are_drawn_exactly(client, store, alice, ssdd, real_predictions):
    loading.load(replace(ssdd, files=None, load_train=None))
    data = (real_predictions / "real/json/segm_ultralytics.json").read_bytes()
    entry = enter(alice, find_board("ssdd", "segm"), data)
    page = read(client, entry.get_absolute_url() + "images/", score=0)
    assert len(page.all("title")) > 1000
    assert not page.all("path", "simplified")

    picture = page.all("figure", "picture")[0]
    rows = [row for row in json.loads(data) if int(row["image_id"]) == int(picture.attrs["data-name"])]
    masks = {row["score"]: row["segmentation"] for row in rows}
    scores = [row["score"] for row in rows]
    checked = [
        one
        for one in picture.all("path")
        if one.all("title") and scores.count(float(one.attrs["data-score"])) == 1
    ]
    assert len(checked) > 20
    for path in checked:
        mask = masks[float(path.attrs["data-score"])]
        assert (painted(path.attrs["d"], *mask["size"][::-1]) == coco_mask.decode(mask)).all()


def test_a_lost_file_is_explained(client, board, alice, store):
    a, b = enter(alice, board, method="Lost"), enter(alice, board, seed=1)
    (store / a.file.name).unlink()
    for path, query in ((a.get_absolute_url() + "images/", {}), ("/compare/images/", {"a": b.pk, "b": a.pk})):
        assert "The images of “Lost” cannot be drawn" in read(client, path, 422, **query).text
    assert read(client, a.get_absolute_url()).one(id="ranking-value").text


def test_a_busy_server_has_the_browser_ask_again(client, board, alice, monkeypatch):
    def busy(evaluation):
        raise Unavailable("The server is busy.", 5)

    path = enter(alice, board).get_absolute_url() + "images/"
    monkeypatch.setattr("ssdd_server.services.reports.for_drawing", busy)
    response = client.get(path)
    assert "The server is busy." in parse(response, 503).text
    assert (response.get("Refresh"), response["Retry-After"]) == ("5", "5")
