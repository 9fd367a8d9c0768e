"""Strangers' pages are the same, to the byte, whether or not hidden entries exist."""

from django.core.cache import caches

from ssdd_eval.datasets import sample_predictions
from ssdd_server.services import entries
from tests.server.fixtures import enter
from tests.server.helpers import labels_as_predictions
from tests.web.pages import read

BOARD = "/leaderboards/demo/bbox/"


def test_private_held_and_waiting_entries_leave_no_trace(client, board, alice, demo):
    shown = enter(alice, board)
    paths = [
        *("/", BOARD, BOARD + "?q=secret", *(f"{BOARD}export.{suffix}" for suffix in ("csv", "json", "tex"))),
        *("/table/", "/table/?q=e", f"/table/?row={shown.pk}&q=e", f"/table/export.json?row={shown.pk}"),
        *("/compare/", "/compare/?q=e", shown.get_absolute_url(), shown.get_absolute_url() + "badge.svg"),
    ]

    def pages():
        caches["process"].clear()
        return [client.get(path).content for path in paths]

    before = pages()
    hidden = [
        enter(alice, board, seed=1, public=False),
        enter(alice, board, seed=2, public=False, method="Secret"),
        enter(alice, board, labels_as_predictions(demo)),
        enter(alice, board, sample_predictions(demo, "bbox"), method="Secret", scored=False),
    ]
    assert pages() == before
    for entry in hidden:
        own = [entry.get_absolute_url() + tail for tail in ("", "status/", "images/", "badge.svg")]
        pairs = [f"/compare/{tail}?a={shown.pk}&b={entry.pk}" for tail in ("", "images/")]
        assert {client.get(path).status_code for path in own + pairs} == {404}


def test_no_page_gives_away_labels_that_the_policy_hides(owner, board, alice, monkeypatch):
    a, b = enter(alice, board), enter(alice, board, seed=1, method="Other")
    assert read(owner, "/datasets/demo/browse/").all("path", "label")
    monkeypatch.setattr("ssdd_server.policy.can_see_labels", lambda user, board: False)
    assert not read(owner, "/datasets/demo/browse/").all("path", "label")
    result, pair = a.get_absolute_url(), f"?a={a.pk}&b={b.pk}"
    for path in (
        result + "images/",
        "/compare/images/" + pair,
        f"/table/drawing.png?row={a.pk}",
    ):
        assert owner.get(path).status_code == 403, path
    for path in ("/", "/rules/", "/submit/", BOARD, BOARD + "export.tex", result, "/compare/" + pair):
        response = owner.get(path)
        assert response.status_code == 200, path
        assert "/images/" not in response.text, path


def test_unpublishing_outruns_every_cache(client, board, alice):
    entry = enter(alice, board, method="Secret")
    paths = ["/", BOARD, BOARD + "export.csv", "/compare/", entry.get_absolute_url() + "images/"]
    assert all(b"Secret" in client.get(path).content for path in paths)
    assert "no-store" in client.get(entry.get_absolute_url() + "badge.svg")["Cache-Control"]
    entries.update(entry, {"public": False})
    assert not any(b"Secret" in client.get(path).content for path in paths)
