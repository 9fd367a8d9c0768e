"""Which entries a board shows, as they are scored, edited, published and deleted."""

import random

from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from ssdd_server.models import Submission
from ssdd_server.models.rows import pack, unpack
from ssdd_server.services import accounts, entries
from ssdd_server.services.rows import ranks_by_entry, refresh
from tests.server.fixtures import enter, find_board
from tests.server.helpers import Api, board_rows, uploads


def test_a_method_has_one_row_for_its_best_public_run(board, alice, bob):
    runs = [enter(alice, board, seed=seed, method=" My  Net") for seed in range(3)]
    runs.sort(key=lambda run: -run.evaluation.ranking_value)
    entries.update(runs[0], {"public": False})
    namesake = enter(bob, board, method="My Net")
    assert {(row["id"], row["runs"]) for row in board_rows()} == {(runs[1].pk, 2), (namesake.pk, 1)}


def test_the_board_is_right_after_any_sequence_of_changes(board, alice, bob):
    rng = random.Random(0)
    for seed in range(8):
        enter(
            rng.choice([alice, bob]), board, seed=seed % 6, method=rng.choice("AB"), public=rng.random() < 0.7
        )
    for _ in range(40):
        entry = rng.choice(list(Submission.objects.order_by("created_at")))
        if rng.random() < 0.1:
            entries.delete(entry)
        else:
            entries.update(entry, rng.choice([{"public": not entry.public}, {"method": rng.choice("ABC")}]))

        methods = {}
        for run in Submission.objects.filter(public=True).order_by(
            "-evaluation__ranking_value", "created_at"
        ):
            methods.setdefault((run.owner_id, run.method), []).append(run.pk)
        rows = board_rows()
        assert [(row["id"], row["runs"]) for row in rows] == [
            (runs[0], len(runs)) for runs in methods.values()
        ]
        assert {row["id"]: row["rank"] for row in rows} == ranks_by_entry(board)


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
    assert unpack(pack(values)) == values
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
