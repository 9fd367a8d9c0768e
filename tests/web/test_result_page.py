import json
from math import ceil, floor

import pytest

from ssdd_eval import TASKS, evaluate
from ssdd_eval.datasets import sample_predictions
from ssdd_eval.present.notation import HTML
from ssdd_server.models import Board, Hold, Submission
from ssdd_server.services import loading, rescoring, scoring
from tests.server.fixtures import claim, enter, find_board, make_user
from tests.server.helpers import labels_as_predictions, with_moved_boxes
from tests.web.pages import ERRORS, image_errors, percent, read

OUTCOMES = ("hits", *ERRORS)


def drawn(page):
    """How many shapes of each outcome each image has, in the page's order."""
    return {
        picture.attrs["data-name"]: {kind: len(picture.all("path", kind)) for kind in OUTCOMES}
        for picture in page.all("figure", "picture")
    }


def every_image(client, entry, **query):
    pages = (read(client, f"{entry.get_absolute_url()}images/", page=page, **query) for page in (1, 2, 3))
    return {name: counts for page in pages for name, counts in drawn(page).items()}


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_the_page_shows_every_metric_of_every_subset(client, board, alice, demo, task):
    report = evaluate(task.sample(demo), demo, task.name)
    page = read(client, enter(alice, find_board("demo", task.name)).get_absolute_url())
    assert {*task.metrics, task.ranking_metric.interval_key} == report.subsets["all"].keys()
    tables = [table.rows() for table in page.all("table", "scores")]
    for values, *rows in zip(report.subsets.values(), *tables, strict=True):
        ranking, interval, _drawn, *others = (cell for row in rows for cell in row[1:])
        assert [ranking, *others] == [HTML.value(metric, values[key]) for key, metric in task.metrics.items()]
        assert interval == "–".join(map(percent, values[task.ranking_metric.interval_key] or ()))


def test_the_page_shows_errors_curves_and_how_the_file_was_read(client, board, alice, demo):
    report = evaluate(sample_predictions(demo, "bbox"), demo)
    page = read(client, enter(alice, board).get_absolute_url())
    assert [row[2:-1] for row in page.one(id="errors").rows()] == [
        [str(counts[tally]) for tally in OUTCOMES] for counts in report.errors().values()
    ]
    assert len(page.one(id="curves").all("path")) == 3 * len(report.subsets)
    assert report.read_as in page.text
    assert demo.label_hash("bbox")[:16] in page.text


@pytest.mark.parametrize("task", ["bbox", "rbox", "segm"])
def test_the_explorer_draws_what_the_report_counts_worst_first(client, board, alice, demo, task):
    entry = enter(alice, find_board("demo", task))
    counted = image_errors(evaluate(sample_predictions(demo, task), demo, task, bootstrap=0), demo)
    images = every_image(client, entry)
    assert images == {name: {tally: counts[tally] for tally in OUTCOMES} for name, counts in counted.items()}
    errors = [sum(counts[kind] for kind in ERRORS) for counts in images.values()]
    assert errors == sorted(errors, reverse=True)


def test_each_count_of_errors_links_to_just_those_errors(client, board, alice):
    entry = enter(alice, board)
    links = read(client, entry.get_absolute_url()).one(id="errors").one("tbody").all("a")
    inshore = [link for link in links if "subset=inshore" in link.attrs["href"]]
    assert inshore
    for link in inshore:
        kind = link.attrs["href"].rpartition("=")[2]
        counts = [counts[kind] for counts in drawn(read(client, link.attrs["href"])).values()]
        assert (sum(counts), min(counts) > 0) == (int(link.text), True)


def test_the_slider_spans_scores_that_are_not_fractions(client, board, alice, demo):
    rows = [row | {"score": 20 * row["score"] - 10} for row in json.loads(sample_predictions(demo, "bbox"))]
    entry = enter(alice, board, json.dumps(rows).encode())
    slider = read(client, entry.get_absolute_url() + "images/").one(id="threshold").one(type="range").attrs
    scores = [row["score"] for row in rows]
    assert (float(slider["min"]), float(slider["max"])) == (floor(min(scores)), ceil(max(scores)))
    above_all = every_image(client, entry, score="11").values()
    assert sum(counts["missed"] for counts in above_all) == len(demo.labels("bbox").image)
    for score in ("nan", "high"):
        assert "must be a number" in read(client, entry.get_absolute_url() + "images/", 400, score=score).text


def test_a_detector_that_finds_nothing_has_every_page(client, board, alice, demo):
    row = {"image_id": demo.test.names[0], "bbox": [3, 3, 2, 2], "score": 0.5}
    entry = enter(alice, board, json.dumps([row]).encode())
    assert read(client, entry.get_absolute_url()).one(id="ranking-value").text == "0.0"
    assert sum(counts["false_alarms"] for counts in every_image(client, entry).values()) == 1
    assert ": 0.0 AP" in read(client, "/compare/", a=entry.pk, b=entry.pk).one(id="verdict").text
    assert "equally well" in read(client, "/compare/images/", a=entry.pk, b=entry.pk).text


def test_a_held_or_waiting_entry_says_so_to_its_owner(owner, board, alice, demo):
    held = enter(alice, board, labels_as_predictions(demo))
    assert f"Held for review. {held.hold_reason}" in read(owner, held.get_absolute_url()).text
    waiting = enter(alice, board, scored=False)
    assert "is being scored" in read(owner, waiting.get_absolute_url()).text
    assert "has no score yet" in read(owner, waiting.get_absolute_url() + "images/", 400).text


def test_small_figures_keep_their_digits(client, board, alice):
    text = read(client, enter(alice, board, parameters=0.004, fps=0.04).get_absolute_url()).text
    assert "0.004 M" in text
    assert "0.04 FPS" in text


def test_only_the_owner_and_staff_see_why_an_entry_was_released(client, owner, board, alice):
    path = enter(alice, board).get_absolute_url()
    Submission.objects.update(hold=Hold.RELEASED, review_note="We ran your code.")
    assert "We ran your code." in read(owner, path).text
    assert "We ran your code." not in read(client, path).text
    client.force_login(make_user("bob"))
    assert "We ran your code." not in read(client, path).text
    client.force_login(make_user("root", is_staff=True))
    assert "We ran your code." in read(client, path).text


def test_staff_have_links_to_the_admin(client, owner, board, alice):
    entry = enter(alice, board)

    def admin_links(visitor):
        links = (link.attrs["href"] for link in read(visitor, entry.get_absolute_url()).all("a"))
        return [link for link in links if link.startswith("/admin/")]

    assert admin_links(client) == admin_links(owner) == []
    client.force_login(make_user("root", is_staff=True, is_superuser=True))
    assert admin_links(client) == ["/admin/", f"/admin/ssdd/submission/{entry.pk}/change/"]
    Submission.objects.filter(pk=entry.pk).update(hold="held")
    assert f"/admin/ssdd/heldsubmission/{entry.pk}/change/" in admin_links(client)


def test_an_entry_that_fails_a_rescore_keeps_its_history_and_says_why(client, owner, board, alice, demo):
    entry = enter(alice, board)
    path, first_score = entry.get_absolute_url(), f"AP {percent(entry.evaluation.ranking_value)} on v1"
    loading.load(with_moved_boxes(demo))
    rescoring.start(rescoring.stale_entries(), "New labels")
    scoring.ALL_FILES.fail(claim(), "Row 3 needs an `id_map`.", server_at_fault=False)

    # The board has not moved, so the first score stands.
    assert "Scoring it again on v2 failed. Row 3 needs an “Id map”." in read(owner, path).text
    assert "Row 3" not in read(client, path).text

    failed = entry.evaluations.latest("pk")
    Board.objects.filter(pk=board.pk).update(version=failed.version, next_version=None)
    Submission.objects.update(evaluation=failed)
    page = read(owner, path)
    assert "Row 3 needs an “Id map”." in page.one(role="alert").text
    assert first_score in page.one(id="history").text
    assert "failed on v2" in page.one(id="history").text
    assert "its scoring failed" in read(owner, path + "images/", 400).text
