"""The pages of a dataset whose labels are hidden. tests/server/test_leaks.py looks at every address."""

import io
import json
import zipfile
from types import SimpleNamespace
from urllib.parse import urljoin

import pytest
from django.test import Client

from ssdd_eval import load_dataset
from ssdd_server.models import Dataset, Hold
from ssdd_server.services import figures, loading
from tests.server.fixtures import enter, find_board, make_user
from tests.server.helpers import labels_as_predictions
from tests.server.small_sets import detections, write_set
from tests.web.pages import read


@pytest.fixture
def ships(store, tmp_path, alice):
    folder = write_set(tmp_path / "ships", pixels="grey")
    source = load_dataset(folder)
    dataset = loading.load(source)
    board = find_board("ships", "bbox")
    staff = Client()
    staff.force_login(make_user("root", is_staff=True))
    entry = enter(alice, board, detections(folder))
    return SimpleNamespace(dataset=dataset, source=source, board=board, entry=entry, staff=staff)


def test_pages_say_that_the_labels_are_hidden_and_have_no_dead_link(ships, alice, owner):
    other = enter(alice, ships.board, method="Other")
    pages = ["/datasets/ships/", "/datasets/ships/browse/", ships.entry.get_absolute_url()]
    pages += [f"/compare/?a={ships.entry.pk}&b={other.pk}", f"/table/?row={ships.entry.pk}"]
    links = set()
    for address in pages:
        main = read(owner, address).one("main")
        assert "are hidden" in main.text
        assert not main.all(id="errors") and "Recall, %" not in main.text
        links |= {urljoin(address, link.attrs["href"]) for link in main.all("a")}
    assert "/datasets/ships/download.zip" in links
    assert [link for link in links if owner.get(link).status_code >= 400] == []


def test_what_was_made_for_staff_is_not_kept_for_visitors(ships, client, monkeypatch):
    monkeypatch.setattr(figures, "_render", lambda figure, _: figures.FigureFile(b"curves", "", []))
    curves = f"/table/curves.svg?row={ships.entry.pk}"
    assert [one.get(curves).status_code for one in (ships.staff, client)] == [200, 403]
    assert ["Centre" in read(one, "/datasets/ships/").text for one in (ships.staff, client)] == [True, False]
    assert read(client, "/datasets/ships/").one(id="subsets").rows() == [["All Every test image."]]
    sample = "/samples/ships/bbox.json"
    assert ships.staff.get(sample).getvalue() == client.get(sample).getvalue()


def test_no_proxy_may_keep_a_secret_image(ships, client):
    address = f"/datasets/ships/images/{ships.dataset.images.first().sha256}"
    assert "public" in client.get(address)["Cache-Control"]
    Dataset.objects.update(secret_images=True)
    assert "private" in ships.staff.get(address)["Cache-Control"]
    assert client.get(address).status_code == 404
    assert "images are secret" in read(client, "/datasets/ships/browse/").text


def test_an_owner_gets_no_reason_for_a_hold_and_no_counts(ships, alice, owner):
    held = enter(alice, ships.board, labels_as_predictions(ships.source), method="Copy")
    assert held.hold == Hold.HELD
    assert held.hold_reason in read(ships.staff, held.get_absolute_url()).text
    assert held.hold_reason not in read(owner, held.get_absolute_url()).text
    archive = zipfile.ZipFile(io.BytesIO(owner.post("/accounts/data/export/").getvalue()))
    exported = json.loads(archive.read(f"submissions/{held.pk}/submission.json"))
    report = exported["evaluations"][0]["report"]
    assert exported["hold_reason"] != held.hold_reason
    assert (report["errors"], report["curves"], report["subsets"]["all"]["AP"]) == ({}, {}, 1)


def test_publishing_shows_the_labels_at_once(ships, client):
    labels, result = "/datasets/ships/labels/bbox.json", ships.entry.get_absolute_url()
    assert client.get(labels).status_code == 403
    assert "36 ships" not in read(client, ships.board.get_absolute_url()).text
    loading.publish_labels(ships.dataset)
    assert len(client.get(labels).json()["annotations"]) == 36
    assert "36 ships" in read(client, ships.board.get_absolute_url()).text
    assert read(client, result).all(id="errors")
