"""What anyone may ask for is made once, whatever they add to its address."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from django.core.cache import caches
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from ssdd_eval.datasets import sample_predictions
from ssdd_server.models import Snapshot
from ssdd_server.services import entries, loading
from tests.server.fixtures import enter
from tests.web.costly import made_up_dataset
from tests.web.pages import read

BOARD = "/leaderboards/demo/bbox/"


def tables_read(client, path, **query):
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path, query).status_code == 200
    return " ".join(one["sql"] for one in queries)


@pytest.fixture
def samples_made(monkeypatch):
    """A sample starts by making a random generator, which nothing else on the way to it does."""
    made, generator = [], np.random.RandomState

    def counted(seed):
        made.append(seed)
        return generator(seed)

    monkeypatch.setattr(np.random, "RandomState", counted)
    return made


def test_a_sample_file_is_made_once(client, board, demo, samples_made):
    right = sample_predictions(demo, "rbox")
    samples_made.clear()
    for query in ({}, {"junk": 1}):
        assert client.get("/samples/demo/rbox.json", query).getvalue() == right
    assert len(samples_made) == 1


@pytest.mark.django_db(transaction=True)
def test_visitors_who_ask_together_share_one_sample(store, samples_made):
    loading.load(made_up_dataset("many", 500, 2, 200), public_labels=True)
    together = threading.Barrier(4)

    def download(_):
        together.wait()
        try:
            return Client().get("/samples/many/segm.json").getvalue()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(download, range(4)))) == 1
    assert len(samples_made) == 1


@pytest.mark.parametrize("suffix", ["csv", "json", "tex"])
def test_exports_in_any_order_share_one_reading_of_the_board(client, board, alice, suffix):
    entry, path = enter(alice, board, method="First"), f"{BOARD}export.{suffix}"
    enter(alice, board, method="Other")
    assert "ssdd_storedestimate" in tables_read(client, path)
    for query in ({"junk": 1}, {"sort": "-APS"}, {"q": "fir"}, {"code": "no"}):
        assert "ssdd_storedestimate" not in tables_read(client, path, **query)
    entries.update(entry, {"method": "Second"})
    assert b"Second" in client.get(path).content


def test_a_parameter_that_a_board_does_not_read_changes_nothing(client, board, alice):
    enter(alice, board)
    plain = client.get(BOARD, {"subset": "inshore", "sort": "APS"})
    junk = client.get(BOARD, {"junk": "x" * 2000, "sort": "APS", "q": "", "subset": "inshore"})
    assert junk.content == plain.content
    assert not junk.templates[2:]  # the page and its frame, but not the body


def test_a_cached_board_shows_a_changed_correction(client, board):
    for text in ("Two boxes moved", "Three boxes moved"):
        Snapshot.objects.update(correction=text)
        assert text in read(client, BOARD).text


def test_the_cache_is_bounded_by_its_bytes(store):
    cache = caches["process"]
    for number in range(5):
        cache.set(number, bytes(20 * 2**20))
    assert [cache.has_key(number) for number in range(5)] == [False, False, True, True, True]
    cache.clear()
