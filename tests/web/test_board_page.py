import csv
import io
import json

import pytest
from django.core.cache import caches
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ssdd_eval import TASKS, compare, evaluate
from ssdd_eval.datasets import sample_predictions
from ssdd_server.models import Result, Score, Submission
from ssdd_server.services import loading, rescoring, rows
from tests.server.fixtures import enter, find_board, score_all
from tests.server.helpers import with_moved_boxes
from tests.web.pages import percent, read

BOARD = "/leaderboards/demo/bbox/"


def methods(client, **query):
    page = read(client, BOARD, **query)
    return [cell.all("a")[0].text for cell in page.all("th", "method")]


@pytest.fixture
def three(board, alice):
    enter(alice, board, seed=0, method="beta", pretrained=True, backbone="ResNet-50")
    enter(alice, board, seed=1, method="Alpha", pretrained=False, code_url="https://example.org/code")
    enter(alice, board, seed=2, method="gamma", tta=True, extra_data=True)


def forget_metrics(entry, *keys):
    """As in a score that was stored before the task had them."""
    for score in Score.objects.filter(evaluation=entry.evaluation):
        score.metrics = {key: value for key, value in score.metrics.items() if key not in keys}
        score.save()
    report = entry.evaluation.result.report
    report["subsets"] = dict(entry.evaluation.scores.values_list("subset", "metrics"))
    Result.objects.filter(evaluation=entry.evaluation).update(report_json=json.dumps(report))
    rows.refresh(entry.board, entry.board.submissions.all())


def test_the_angle_error_is_in_degrees_lowest_first_and_may_be_absent(client, board, alice, demo):
    path, rotated = "/leaderboards/demo/rbox/", find_board("demo", "rbox")
    old, *new = (enter(alice, rotated, seed=seed, method=f"seed {seed}") for seed in range(3))
    forget_metrics(old, "angle_error")
    low, high = sorted(entry.evaluation.result.report["subsets"]["all"]["angle_error"] for entry in new)
    for sort, order, angles in (
        ("angle_error", "lowest", (low, high)),
        ("-angle_error", "highest", (high, low)),
    ):
        page = read(client, path, sort=sort)
        assert [row[2] for row in page.one(id="board").rows()] == [
            *(f"{angle:.1f}°" for angle in angles),
            "–",
        ]
        assert page.one(id="order").text.endswith(f"{order} first")

    def exported(suffix):
        return client.get(f"{path}export.{suffix}", {"sort": "angle_error"}).content.decode("utf-8-sig")

    assert [row["angle_error"] for row in csv.DictReader(io.StringIO(exported("csv")))] == [
        str(low),
        str(high),
        "",
    ]
    assert rf"& {low:.1f}$^\circ$ \\" in exported("tex")
    assert read(client, old.get_absolute_url()).all("table", "scores")[-1].rows()[0][-1] == "–"
    detail = read(client, "/compare/", a=old.pk, b=new[0].pk).one(id="detail").all("table")[-1].rows()
    assert [row[-1].endswith("°") for row in detail] == [False, True, False]


def test_every_column_sorts_both_ways_with_missing_values_last(client, three):
    forget_metrics(Submission.objects.get(method="beta"), "APS", "F1_threshold")
    entries = client.get(BOARD + "export.json").json()["entries"]
    for column in TASKS["bbox"].metrics:
        value = {entry["method"]: entry["metrics"][column] for entry in entries}
        for sign in ("", "-"):
            shown = [value[name] for name in methods(client, sort=sign + column)]
            assert len(shown) == 3
            known = sorted((one for one in shown if one is not None), reverse=not sign)
            assert shown == known + [None] * shown.count(None), sign + column
    assert methods(client, sort="method") == ["Alpha", "beta", "gamma"]
    assert methods(client, sort="date") == ["gamma", "Alpha", "beta"]


def test_a_board_shows_the_column_that_it_is_sorted_by(client, three):
    def sorted_by(page):
        return {cell.text for cell in page.one("thead").all("th") if "aria-sort" in cell.attrs}

    rotated = read(client, "/leaderboards/demo/rbox/", sort="-AP50_voc07", subset="inshore", q="alice")
    boxes, *_ = (tab.attrs["href"] for tab in rotated.one("nav", "tabs").all("a"))
    assert boxes == BOARD + "?subset=inshore&q=alice"
    assert sorted_by(read(client, boxes)) == {"AP"}

    page = read(client, BOARD, sort="-AR100")
    assert sorted_by(page) == {"AR100"}
    assert page.one(id="order").text == "3 methods, sorted by AR100, lowest first"
    assert all("sort=" not in tab.attrs["href"] for tab in page.one("nav", "tabs").all("a"))
    tabs = read(client, BOARD, sort="APS").one("nav", "tabs").all("a")
    assert all(tab.attrs["href"].endswith("?sort=APS") for tab in tabs[:3])


def test_search_and_order_ignore_case_and_accents(client, board, alice):
    enter(alice, board, method="Émile’s net", authors="Søren Straße")
    enter(alice, board, method="emu", affiliation="ΔΕΛΦΟΊ")
    enter(alice, board, method="Fast 舰船")
    for search in ("émile", "EMILE", "e\u0301mile", "soren STRASSE"):
        assert methods(client, q=search) == ["Émile’s net"], search
    assert methods(client, q="δελφοι") == ["emu"]
    assert methods(client, q="ｆａｓｔ 船") == ["Fast 舰船"]
    assert methods(client, q="netsøren") == []
    assert methods(client, sort="method") == ["Émile’s net", "emu", "Fast 舰船"]
    assert client.get("/api/v1/leaderboards/demo/bbox", {"search": "émile"}).json()["total"] == 1


def test_a_board_says_being_rescored_only_while_a_run_exists(client, board, alice, demo):
    enter(alice, board)
    loading.load(with_moved_boxes(demo))
    paths = (BOARD, "/datasets/demo/")
    for path in paths:
        text = read(client, path).text
        assert "being re-scored" not in text
        assert "is waiting for the site’s staff" in text
    rescoring.start(rescoring.stale_entries(), "New labels")
    assert all("being re-scored" in read(client, path).text for path in paths)
    score_all()
    rescoring.advance()
    for path in paths:
        assert [notice.text for notice in read(client, path).all("div", "notice")] == [
            "Corrected labels. They differ from the official release: Boxes moved"
        ]


def test_search_and_filters_narrow_the_page_and_its_export(client, three):
    ranks = {entry["method"]: entry["rank"] for entry in client.get(BOARD + "export.json").json()["entries"]}
    for query, expected in [
        ({"q": "resnet ALICE"}, ["beta"]),
        ({"q": "%"}, []),
        ({"pretrained": "yes"}, ["beta"]),
        ({"pretrained": "no"}, ["Alpha"]),
        ({"tta": "yes", "extra_data": "yes"}, ["gamma"]),
        ({"code": "yes"}, ["Alpha"]),
        ({"code": "no", "sort": "method"}, ["beta", "gamma"]),
    ]:
        assert methods(client, **query) == expected
        exported = client.get(BOARD + "export.json", query).json()["entries"]
        assert [(row["method"], row["rank"]) for row in exported] == [
            (name, ranks[name]) for name in expected
        ]


def test_the_page_and_each_export_give_the_evaluators_numbers(client, board, alice, demo):
    enter(alice, board)
    right = evaluate(sample_predictions(demo, "bbox"), demo).subsets["inshore"]
    columns = [percent(right[name]) for name in ("AP50", "AP75", "APS_ssdd", "APM_ssdd", "APL_ssdd")]
    low, high = map(percent, right["AP_ci"])
    query = {"subset": "inshore", "sizes": "ssdd"}

    (row,) = read(client, BOARD, **query).one(id="board").rows()
    assert row[2:-1] == [percent(right["AP"]), f"{low}–{high}", "", *columns, "1"]

    (row,) = csv.DictReader(io.StringIO(client.get(BOARD + "export.csv", query).content.decode("utf-8-sig")))
    assert [float(row[name]) for name in ("AP", "AP_low", "AP_high")] == [right["AP"], *right["AP_ci"]]
    assert (row["subset"], row["synthetic"], row["labels"]) == ("inshore", "True", demo.label_hash("bbox"))

    table = client.get(BOARD + "export.tex", query).content.decode()
    cells = ["1", "MyNet", "1", percent(right["AP"]), f"{low}--{high}", *columns]
    assert " & ".join(cells).replace("–", "--") + " \\\\\n" in table
    assert "(synthetic)" in table


def test_the_mark_follows_the_paired_test(client, board, alice, demo):
    files = {f"seed {seed}": sample_predictions(demo, "bbox", seed) for seed in range(3)}
    files["weak"] = files["seed 0"][: files["seed 0"].index(b"},{", 2000)] + b"}]"
    for name, data in files.items():
        enter(alice, board, data, method=name)
    leader, *others = methods(client)
    level = [
        not compare(files[leader], files[name], demo).to_dict()["subsets"]["all"]["significant"]
        for name in others
    ]
    assert set(level) == {True, False}
    assert ["≈" in row[2] for row in read(client, BOARD).one(id="board").rows()] == [False, *level]


def test_the_number_of_queries_does_not_grow_with_the_board(client, board, alice):
    def queries():
        counts = []
        for path in (BOARD, "/api/v1/leaderboards/demo/bbox"):
            caches["process"].clear()
            with CaptureQueriesContext(connection) as made:
                assert client.get(path).status_code == 200
            counts.append(len(made))
        return counts

    enter(alice, board, method="first")
    enter(alice, board, method="second")
    with_two = queries()
    for seed in range(4):
        enter(alice, board, seed=seed, method=f"run {seed}")
    assert queries() == with_two


def test_a_bad_address_names_its_fault(client, board):
    for query, words in [
        ({"subset": "harbour"}, "no such subset"),
        ({"sort": "owner__password"}, "no such column"),
        ({"sizes": "voc"}, "coco, ssdd"),
        ({"page": "0"}, "whole number"),
        ({"page": "²"}, "whole number"),
        ({"tta": "maybe"}, "yes, no"),
        ({"q": "\0"}, "plain text"),
    ]:
        assert words in read(client, BOARD, 400, **query).text
    assert client.get(BOARD + "export.xlsx").status_code == 404


def test_a_site_with_nothing_loaded_says_so(client, store):
    for path in ("/", "/leaderboards/", "/datasets/", "/compare/"):
        assert b"No dataset is loaded yet" in client.get(path, follow=True).content
