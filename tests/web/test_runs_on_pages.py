"""Pages show a method as the mean of its public runs, and lead to each run."""

import csv
import io
from statistics import fmean, stdev

import pytest

from ssdd_eval import evaluate
from ssdd_eval.datasets import sample_predictions
from ssdd_eval.statistics.differences import paired_difference
from ssdd_eval.statistics.estimates import mean_of_runs
from ssdd_server.services import rescoring, upgrading
from tests.server.fixtures import enter, go_back_to_protocol_1, make_user, score_all
from tests.web.pages import percent, points, read

BOARD = "/leaderboards/demo/bbox/"


@pytest.fixture(scope="module")
def reports(demo):
    return [evaluate(sample_predictions(demo, "bbox", seed), demo, bootstrap=0) for seed in range(4)]


@pytest.fixture
def entries(board, alice):
    """By seed: two public runs of MyNet, a private one, and Bob's Rival."""
    own = [enter(alice, board, seed=seed, public=seed < 2) for seed in range(3)]
    return [*own, enter(make_user("bob"), board, seed=3, method="Rival")]


def test_every_page_gives_the_mean_of_the_public_runs(client, owner, entries, reports):
    first, second, private, _ = entries
    values = [report.subsets["all"]["AP"] for report in reports]
    mean = f"{percent(fmean(values[:2]))} ± {percent(stdev(values[:2]))}"

    for path in (BOARD, "/"):
        (line,) = (row for row in read(client, path).all("tr") if "MyNet" in row.text)
        assert line.one("td", "key").text.removeprefix("≈ ") == mean
        assert line.one("a", href=second.get_absolute_url() + "#runs").text == "2 runs"
    assert [row[4] for row in read(owner, "/submissions/").one(id="mine").rows()] == [
        "–",
        *[f"{mean} · 2 runs"] * 2,
    ]
    assert f"AP {mean} (2 runs)" in client.get(first.get_absolute_url() + "badge.svg").text
    assert f">AP {percent(values[2])}<" in owner.get(private.get_absolute_url() + "badge.svg").text

    exported = client.get(BOARD + "export.csv", {"q": "mynet"}).content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(exported))
    assert [float(row["AP"]), float(row["AP_sd"])] == pytest.approx([fmean(values[:2]), stdev(values[:2])])
    assert row["run_ids"].split() == [second.pk, first.pk]

    page = read(client, first.get_absolute_url())
    assert f"2 public runs: AP {mean}" in page.one(id="method-mean").text
    assert page.one(id="ranking-value").text == percent(values[0])
    assert mean.replace(" ± ", r"$\pm$") in page.one(id="latex").text
    assert [row[1:] for row in page.one(id="runs").rows()] == [
        [percent(value), "public", "Yes"] for value in values[1::-1]
    ]
    page = read(owner, private.get_absolute_url())
    assert "not part of" in page.one(id="method-mean").text
    assert page.one(id="runs").rows()[0][1:] == [percent(values[2]), "private", "No"]


def test_the_standing_and_a_comparison_use_the_mean(client, owner, entries, reports):
    first, second, private, rival = entries

    def in_words(ours, theirs):
        a, b = (mean_of_runs(reports[seed].estimate("all") for seed in seeds) for seeds in (ours, theirs))
        right = paired_difference(a, b)
        low, high = map(points, right.interval)
        return f"{points(right.value)} AP, with a paired 95% interval of {low} to {high}"

    def verdict(b, **query):
        return read(owner, "/compare/", a=first.pk, b=b.pk, **query).one(id="verdict").text

    standing = read(client, first.get_absolute_url()).one("div", "standing").text
    assert standing.startswith("The mean of these 2 runs")
    for text in (standing, verdict(rival)):
        assert in_words([0, 1], [3]) in text
        assert "the test assumes" in text
    assert in_words([0], [3]) in verdict(rival, runs="single")
    assert in_words([0], [1]) in verdict(second)
    assert in_words([0, 1], [2]) in verdict(private)
    assert in_words([2], [3]) in read(owner, private.get_absolute_url()).one("div", "standing").text

    assert verdict(rival, subset="dense_small").startswith("No verdict: the Dense small subset has too few")
    small = read(client, BOARD, subset="dense_small")
    assert small.all(id="no-verdict") and "≈" not in small.one(id="board").text
    assert not read(client, BOARD).all(id="no-verdict")


def test_scores_of_protocol_1_stay_readable_while_the_board_waits_and_in_the_history(client, entries):
    first, _, _, rival = entries
    own, pair = first.get_absolute_url(), f"?a={first.pk}&b={rival.pk}"
    ticks = f"?row={first.pk},{rival.pk}&against={rival.pk}"
    paths = [BOARD, BOARD + "export.tex", own, own + "badge.svg", "/compare/" + pair, "/table/" + ticks]
    mean = read(client, own).one(id="method-mean").one("b").text.split()[1]
    go_back_to_protocol_1()
    upgrading.rescore_for_new_protocol()
    for path in paths:
        assert mean in client.get(path).text, path
    for path in (own + "images/", "/compare/images/" + pair):
        assert read(client, path).all("figure", "picture")
    waiting = read(client, own)
    assert "Protocol 1 counted each subset at its own" in waiting.text

    score_all()
    rescoring.advance()
    history = read(client, own).one(id="history")
    assert "protocol 2" in history.text and "protocol 1" in history.text
    current, former = (read(client, own + link.attrs["href"]) for link in history.all("a"))
    assert not current.all(id="former") and "by protocol 1" in former.one(id="former").text
    assert [table.rows() for table in former.all("table", "scores")] == [
        table.rows() for table in waiting.all("table", "scores")
    ]
    assert client.get(own, {"version": 99}).status_code == 404


def test_a_repeat_is_named_only_to_those_who_may_see_it(client, owner, board, alice):
    first, private = enter(alice, board), enter(alice, board, method="Secret", public=False)
    assert not read(client, first.get_absolute_url()).all(id="repeats")
    assert read(owner, first.get_absolute_url()).one(id="repeats").all("a", href=private.get_absolute_url())

    page = read(client, enter(alice, board).get_absolute_url())
    assert [link.attrs["href"] for link in page.one(id="repeats").all("a")] == [first.get_absolute_url()]
    assert [row[-1] for row in page.one(id="runs").rows()] == ["Yes", "Repeats another"]
    assert "±" not in read(client, BOARD).one(id="board").text
