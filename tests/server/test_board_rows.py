"""Which entries a board shows, as they are scored, edited, published and deleted."""

import gzip
import json
import math
import random
from statistics import stdev

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from ssdd_eval import evaluate
from ssdd_eval.datasets import sample_predictions
from ssdd_eval.statistics.differences import paired_difference
from ssdd_eval.statistics.estimates import mean_of_runs
from ssdd_server.models import Submission
from ssdd_server.models.rows import pack, unpack
from ssdd_server.services import (
    accounts,
    entries,
    estimates,
    rescoring,
    row_reading,
    rows,
    standings,
)
from ssdd_server.services.rows import ranks_by_entry, refresh
from tests.server.fixtures import enter, find_board, score_all
from tests.server.helpers import Api, board_rows, labels_as_predictions, uploads


def check_rows(board, subset="all"):
    """Against the entries themselves."""
    methods = {}
    for entry in Submission.objects.listed().order_by("-created_at"):
        methods.setdefault((entry.owner.username, entry.method), {}).setdefault(
            entry.evaluation.digest, entry
        )
    rows = board_rows(subset=subset)
    assert {(row["owner"], row["method"]) for row in rows} == methods.keys()
    for row in rows:
        runs = list(methods[row["owner"], row["method"]].values())
        assert (row["id"], row["runs"], row["run_ids"]) == (runs[0].pk, len(runs), [run.pk for run in runs])
        for key in ("AP", "AP50", "F1"):
            values = [run.evaluation.result.report["subsets"][subset][key] for run in runs]
            assert row["metrics"][key] == math.fsum(values) / len(values)
            assert row["sd"][key] == (pytest.approx(stdev(values)) if len(runs) > 1 else None)
        whole = mean_of_runs(estimates.stored([run.evaluation_id for run in runs], [subset], "AP").values())
        assert row["interval"] == pytest.approx(whole.interval, abs=1e-6)
        assert row["ranking_value"] == row["metrics"]["AP"]
        assert row["rank"] == 1 + sum(other["ranking_value"] > row["ranking_value"] for other in rows)
    if subset == "all":
        assert {id: row["rank"] for row in rows for id in row["run_ids"]} == ranks_by_entry(board)


def test_a_row_is_the_mean_of_its_methods_public_runs(board, alice, bob, demo):
    runs = [enter(alice, board, seed=seed, method=" My  Net") for seed in range(3)]
    enter(alice, board, seed=3, method="My Net", public=False)
    enter(alice, board, labels_as_predictions(demo), method="My Net")  # which is held
    namesake = enter(bob, board, method="My Net")
    assert {(row["id"], row["runs"]) for row in board_rows()} == {(runs[-1].pk, 3), (namesake.pk, 1)}
    check_rows(board)
    check_rows(board, "inshore")


def test_the_same_predictions_are_one_run_however_they_are_sent(board, alice, sample):
    first, other = enter(alice, board, sample, authors="Ada"), enter(alice, board, seed=1)
    (before,) = board_rows()
    again = enter(alice, board, gzip.compress(json.dumps(json.loads(sample), indent=1).encode()))
    (row,) = board_rows()
    assert (row["run_ids"], row["details"]["authors"]) == ([again.pk, other.pk], "Ada")
    assert (row["metrics"]["AP"], row["sd"]) == (before["metrics"]["AP"], before["sd"])
    assert standings.rows_of([first])[first.pk].id == again.pk
    entries.delete(again)
    assert board_rows()[0]["run_ids"] == [other.pk, first.pk]


def test_equal_runs_in_another_order_share_a_rank(board, alice, bob):
    for owner, seeds in ((alice, (0, 1, 2)), (bob, (2, 0, 1))):
        for seed in seeds:
            enter(owner, board, seed=seed)
    first, second = board_rows()
    assert (first["rank"], second["rank"], second["verdict"], first["sd"]) == (1, 1, "level", second["sd"])


def test_the_board_is_right_after_any_sequence_of_changes(board, alice, bob):
    rng = random.Random(0)
    for seed in range(10):
        owner = rng.choice([alice, alice, bob])
        enter(owner, board, seed=seed % 6, method=rng.choice("AB"), public=rng.random() < 0.7)
    changes = [
        *[lambda entry: entries.update(entry, {"public": not entry.public})] * 3,
        *[lambda entry: entries.update(entry, {"method": rng.choice("ABC")})] * 4,
        lambda entry: entries.hold_all(Submission.objects.filter(pk=entry.pk)),
        lambda entry: entries.review_all(Submission.objects.all(), release=True, note=""),
        lambda entry: (rescoring.start(Submission.objects.filter(pk=entry.pk), "again"), score_all()),
        entries.delete,
    ]
    for _ in range(40):
        rng.choice(changes)(rng.choice(list(Submission.objects.order_by("created_at"))))
        check_rows(board)


def test_a_new_run_does_not_read_the_scores_of_the_others(board, alice, monkeypatch):
    for seed in range(3):
        enter(alice, board, seed=seed)
    read, read_scores = [], rows.read_scores
    monkeypatch.setattr(rows, "read_scores", lambda *given: read.extend(given[1]) or read_scores(*given))
    newest = enter(alice, board, seed=3)
    assert [run.entry_id for run in read] == [newest.pk]
    check_rows(board)


def test_a_row_that_gains_a_run_while_the_board_is_read_is_still_shown(board, alice, monkeypatch):
    enter(alice, board)
    waiting, fetch = enter(alice, board, seed=1, scored=False), row_reading._fetch
    monkeypatch.setattr(row_reading, "_fetch", lambda *given: score_all() or fetch(*given))
    assert [(row["id"], row["runs"]) for row in board_rows()] == [(waiting.pk, 2)]


def test_a_row_states_what_any_run_used_and_the_newest_words(board, alice):
    enter(alice, board, tta=True, pretrained=False, extra_data=False, backbone="Old", authors="Ada", gflops=8)
    enter(alice, board, seed=1, tta=False, pretrained=False, backbone="New", code_url="https://example.org")
    enter(alice, board, seed=2, pretrained=True, backbone="Secret", public=False)
    details = board_rows()[0]["details"]
    assert [details[name] for name in ("tta", "pretrained", "extra_data")] == [True, False, None]
    assert [details[name] for name in ("backbone", "authors", "gflops")] == ["New", "Ada", 8]
    found = [{"tta": True}, {"pretrained": False}, {"code": True}, {"search": "ada new alice"}]
    not_found = [{"tta": False}, {"pretrained": True}, {"extra_data": False}, {"search": "secret"}]
    assert [len(board_rows(**query)) for query in found + not_found] == [1] * 4 + [0] * 4


def test_a_search_finds_an_owner_by_the_new_name_alone(board, alice):
    enter(alice, board)
    assert len(board_rows(search="alice")) == 1
    alice.username = "Zoë_1"
    accounts.save(alice)
    found = {search: len(board_rows(search=search)) for search in ("alice", "ZOE_", "zoe%", "z_e")}
    assert found == {"alice": 0, "ZOE_": 1, "zoe%": 0, "z_e": 0}


def test_a_stated_threshold_moves_no_ap_and_is_named_in_the_row(api, board, sample):
    api.upload(sample, public=True, method="Best F1")
    api.upload(sample, public=True, method="Stated", threshold=0.9)
    score_all()
    best, stated = board_rows()
    assert (best["details"]["threshold"], stated["details"]["threshold"]) == (None, 0.9)
    assert (stated["metrics"]["F1_threshold"], stated["metrics"]["AP"]) == (0.9, best["metrics"]["AP"])
    assert stated["metrics"]["F1"] < best["metrics"]["F1"]


def test_verdicts_follow_the_one_rule_and_too_few_images_are_no_tie(board, alice, bob, demo, sample):
    poor = json.dumps(json.loads(sample)[:9]).encode()
    files = {"A": [sample_predictions(demo, "bbox", seed) for seed in (0, 1)], "Poor": [poor]}
    files["B"] = [sample_predictions(demo, "bbox", seed) for seed in (2, 3, 4)]
    made = {name: [enter(alice, board, data, method=name) for data in own] for name, own in files.items()}
    local = {
        name: mean_of_runs(evaluate(data, demo).estimate("all") for data in own)
        for name, own in files.items()
    }
    leader, second, last = board_rows()
    assert [(row["verdict"], row["tied_with_leader"]) for row in (leader, second, last)] == [
        ("leader", False),
        ("level", True),
        ("behind", False),
    ]
    small = board_rows(subset="dense_small")[1:]
    assert {(row["verdict"], row["tied_with_leader"], row["interval"]) for row in small} == {
        ("untested", False, None)
    }

    entry = made[leader["method"]][0]
    standing = standings.on_board(entry).standing
    right = paired_difference(local[leader["method"]], local[second["method"]])
    assert (standing.row.id, standing.rival.id) == (leader["id"], second["id"])
    assert standing.difference.interval == pytest.approx(right.interval, abs=1e-6)
    private = standings.on_board(enter(bob, board, poor, public=False)).standing
    assert (private.row, private.rival.id, private.difference.significant) == (None, leader["id"], True)


def test_the_owner_edits_publishes_and_deletes(api, board, alice, store, django_capture_on_commit_callbacks):
    entry = enter(alice, board, public=False, backbone="ResNet-50", tta=True)
    changed = api.change(entry.pk, public=True, method="Renamed", pretrained=False).json()
    details = changed["details"]
    assert (details["backbone"], details["tta"], details["pretrained"], details["extra_data"]) == (
        "ResNet-50",
        True,
        False,
        None,
    )
    assert [row["method"] for row in board_rows()] == ["Renamed"]
    assert api.change(entry.pk, reference=True).status_code == 422
    assert api.change(entry.pk, method="\ud800").status_code == 422

    with django_capture_on_commit_callbacks(execute=True):
        assert api.delete(f"/api/v1/submissions/{entry.pk}").status_code == 204
    assert (board_rows(), uploads(store)) == ([], [])


def test_my_list_is_mine_alone_and_paged(api, board, alice, bob):
    mine = [enter(alice, board, scored=False).pk for _ in range(3)]
    enter(bob, board)
    page = api.get("/api/v1/submissions", {"page": 2, "page_size": 2}).json()
    assert (page["total"], [entry["id"] for entry in page["submissions"]]) == (3, mine[:1])


def test_a_reference_entry_is_badged_and_outside_the_quota(board, settings):
    settings.SSDD_DAILY_QUOTA = 0
    enter(accounts.reference_owner(), board, reference=True)
    assert [row["reference"] for row in board_rows()] == [True]


def test_an_unknown_board_or_subset_names_the_known_ones(board):
    missing = Api().get("/api/v1/leaderboards/ssdd/bbox")
    assert missing.status_code == 404
    assert "demo/bbox, demo/rbox, demo/segm" in missing.json()["detail"]
    subset = Api().get("/api/v1/leaderboards/demo/bbox?subset=harbour")
    assert subset.status_code == 422
    assert "inshore" in subset.json()["detail"]


@given(st.lists(st.none() | st.floats(allow_nan=False)))
@hypothesis_settings(max_examples=50, derandomize=True)
def test_packed_metrics_come_back_exactly_and_sort_as_their_numbers(values):
    assert unpack([pack(values), pack(values[::-1])]) == [values, values[::-1]]
    numbers = [value for value in values if value is not None]
    assert sorted(numbers, key=lambda number: pack([number])) == sorted(numbers)


def test_a_board_sorts_by_any_metric_with_the_best_first_and_the_missing_last(board, alice):
    rotated = find_board("demo", "rbox")
    for number, value in enumerate([0.5, None, -2.0, 3.0]):
        score = enter(alice, rotated, method=str(number)).evaluation.scores.get(subset="all")
        score.metrics |= {"F1_threshold": value, "angle_error": value}
        score.save()
    refresh(rotated, rotated.submissions.all())
    orders = {
        (sort, reverse): "".join(row["method"] for row in board_rows("rbox", sort=sort, reverse=reverse))
        for sort in ("F1_threshold", "angle_error")
        for reverse in (False, True)
    }
    assert list(orders.values()) == ["3021", "2031", "2031", "3021"]
