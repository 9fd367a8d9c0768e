"""Verified rows and their measured costs, on the page, in the API and in the exports."""

import csv

import pytest

from ssdd_server.models import Submission
from ssdd_server.services import entries
from tests.pdflatex import compile_tables
from tests.server.fixtures import enter, score_all
from tests.server.helpers import board_rows
from tests.web.pages import read

BOARD = "/leaderboards/demo/bbox/"
TIMES = {"Slow": [200], "Two seeds": [10, 30], "Half": [5, None], "Typed": [None]}


@pytest.fixture
def runs(alice, board):
    """Each states 777 GFLOPs. A run with a time is as the server leaves a model's entry."""
    made = {}
    for method, times in TIMES.items():
        for time in times:
            entry = made[method, time] = enter(
                alice, board, seed=len(made), method=method, gflops=777, scored=False
            )
            if time:
                cost = {"parameters": time / 8, "gflops": time / 2, "milliseconds": time}
                Submission.objects.filter(pk=entry.pk).update(cost=cost)
    score_all()
    return made


def methods(**query):
    return [row["method"] for row in board_rows(**query)]


def test_a_row_is_verified_only_if_all_its_runs_are(runs):
    assert {row["method"]: (row["verified"], row["cost"]) for row in board_rows()} == {
        "Slow": (True, {"parameters": 25, "gflops": 100, "milliseconds": 200}),
        "Two seeds": (True, {"parameters": 2.5, "gflops": 10, "milliseconds": 20}),
        "Half": (False, None),
        "Typed": (False, None),
    }
    assert methods(sort="milliseconds")[:2] == ["Two seeds", "Slow"]
    assert methods(sort="gflops", reverse=True)[:2] == ["Slow", "Two seeds"]
    assert sorted(methods(verified=False)) == ["Half", "Typed"]
    entries.update(runs["Half", None], {"public": False})
    assert methods(verified=True, sort="parameters") == ["Half", "Two seeds", "Slow"]


def test_a_models_predictions_sent_again_as_a_file_leave_its_row_verified(runs, alice, board):
    enter(alice, board, seed=0, method="Slow", backbone="Newly stated")
    (row,) = [row for row in board_rows() if row["method"] == "Slow"]
    assert (row["verified"], row["run_ids"]) == (True, [runs["Slow", 200].pk])
    assert row["details"]["backbone"] == "Newly stated"
    entries.update(runs["Slow", 200], {"public": False})
    assert "Slow" in methods(verified=False)


def test_the_page_and_the_exports_keep_measured_and_stated_apart(client, runs, tmp_path):
    page = read(client, BOARD, sort="milliseconds")
    table = page.one(id="board")
    assert [bool(row.all(cls="verified")) for row in table.one("tbody").all("tr")] == [
        True,
        True,
        False,
        False,
    ]
    assert [cell.text for cell in table.all("td", "measured")] == [
        "2.50",
        "10.0",
        "20.0",
        "25.00",
        "100.0",
        "200.0",
    ]
    assert "777" not in table.text
    scores = {row["method"]: row["ranking_value"] for row in board_rows()}
    frontier = ["Two seeds", "Slow"] if scores["Slow"] > scores["Two seeds"] else ["Two seeds"]
    assert [row[1] for row in page.one(id="frontier").rows()] == frontier
    assert len(read(client, BOARD, verified="yes").one(id="board").rows()) == 2

    lines = client.get(BOARD + "export.csv?sort=milliseconds").content.decode("utf-8-sig").splitlines()
    first, *_, last = csv.DictReader(lines)
    assert [first[key] for key in ("gflops", "measured_gflops", "milliseconds")] == ["777.0", "10.0", "20.0"]
    assert first["verified"] != last["verified"] and last["milliseconds"] == ""
    latex = client.get(BOARD + "export.tex").text
    ticked = [line for line in latex.splitlines() if r"\surd" in line]
    assert {method for method in TIMES if any(method in line for line in ticked)} == {"Slow", "Two seeds"}
    assert "200.0" in latex and "777" not in latex
    assert "Measured" not in client.get(BOARD + "export.tex?verified=no").text
    compile_tables([latex], tmp_path)


def test_the_plot_follows_the_verified_rows_and_is_kept_while_only_others_change(client, runs, alice, board):
    def plotted():
        answer = client.get(BOARD)
        was_drawn = "web/parts/board_plot.html" in [template.name for template in answer.templates]
        return read(client, BOARD).one(id="frontier").rows()[0][1], was_drawn

    assert plotted() == ("Two seeds", True)
    enter(alice, board, seed=9, method="A file")
    assert plotted() == ("Two seeds", False)
    entries.update(runs["Two seeds", 10], {"method": "Renamed"})
    assert plotted() == ("Renamed", True)
    entries.delete(runs["Two seeds", 10])
    assert plotted() == ("Two seeds", True)


def test_a_board_without_verified_rows_has_no_costs(client, alice, board):
    enter(alice, board, gflops=777)
    page = read(client, BOARD)
    assert "Measured" not in page.text and not page.all(id="frontier") and not page.all(name="verified")
    assert "No entry matches" in read(client, BOARD, verified="yes").text
    assert len(read(client, BOARD, sort="milliseconds").one(id="board").rows()) == 1
