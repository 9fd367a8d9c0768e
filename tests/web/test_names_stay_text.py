"""A method's name is text wherever it goes."""

import csv
import io
from xml.etree import ElementTree

import pytest

from tests.server.fixtures import enter
from tests.web.pages import AWKWARD_NAMES, read

IN_LATEX = [
    r"\textless{}img src=x",
    "=1+1",
    r"\%\_\&\textbackslash{}\{\}",
    r"{\ifdefined\Umathchar 舰船检测\else ????\fi}",
]


@pytest.fixture
def entries(board, alice):
    return [enter(alice, board, method=name, backbone=name, description=name) for name in AWKWARD_NAMES]


def test_in_pages_and_the_badge(owner, entries):
    for entry, other in zip(entries, entries[::-1], strict=True):
        own, pair = entry.get_absolute_url(), f"?a={entry.pk}&b={other.pk}"
        paths = [
            "/",
            "/leaderboards/demo/bbox/",
            "/submissions/",
            f"/table/?row={entry.pk}&entry={other.pk}&against={entry.pk}",
            f"/compare/{pair}",
            f"/compare/images/{pair}",
        ]
        for path in [*paths, own, own + "images/", own + "edit/", own + "delete/"]:
            page = read(owner, path)
            assert entry.method in page.one("main").text, path
            assert not page.all("img", src="x"), path

        badge = ElementTree.fromstring(owner.get(own + "badge.svg").content)
        assert [text.text for text in badge.findall(".//{*}text")] == [
            f"{entry.method} on demo: boxes (synthetic)",
            f"AP {100 * entry.evaluation.ranking_value:.1f}",
        ]


def test_in_exports_and_the_latex_row(client, entries):
    def export(suffix):
        return client.get(f"/leaderboards/demo/bbox/export.{suffix}")

    assert [row["method"] for row in export("json").json()["entries"]] == AWKWARD_NAMES
    assert export("csv").content.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(export("csv").content.decode("utf-8-sig"))))
    for column in ("method", "backbone"):
        assert [row[column] for row in rows] == [AWKWARD_NAMES[0], "'=1+1", *AWKWARD_NAMES[2:]]

    table = export("tex").content.decode()
    for entry, escaped in zip(entries, IN_LATEX, strict=True):
        assert escaped in table
        assert escaped in read(client, entry.get_absolute_url()).one(id="latex").text
