"""Entries that are too close to the labels."""

import pytest
from django.contrib.admin.models import LogEntry

from ssdd_server.models import Submission
from ssdd_server.services import rescoring
from tests.server.fixtures import enter, score_all
from tests.server.helpers import Api, board_rows, labels_as_predictions

QUEUE = "/admin/ssdd/heldsubmission/"


@pytest.fixture
def held(board, alice, demo):
    return enter(alice, board, labels_as_predictions(demo), method="Oracle")


def decide(staff, entry, decision, reason):
    return staff.post(f"{QUEUE}{entry.pk}/change/", {"decision": decision, "reason": reason})


def test_the_labels_are_scored_for_their_owner_and_hidden_from_all_but_staff(held, api, staff):
    mine = api.get(f"/api/v1/submissions/{held.pk}").json()
    assert (mine["AP"], mine["hold"], mine["hold_reason"]) == (1, "held", held.hold_reason)
    assert (board_rows(), Api().get(f"/api/v1/submissions/{held.pk}").status_code) == ([], 404)
    assert "Oracle" in staff.get(QUEUE).text


def test_its_owner_cannot_release_it(held, api):
    api.change(held.pk, public=False)
    api.change(held.pk, public=True, method="Renamed")
    assert (api.change(held.pk, hold="released").status_code, board_rows()) == (422, [])


def test_a_release_is_logged_and_outlasts_a_rescore(held, staff):
    decide(staff, held, "released", "The authors sent their code.")
    rescoring.start(Submission.objects.all(), "all")
    score_all()
    assert [row["id"] for row in board_rows()] == [held.pk]
    assert held.pk not in staff.get(QUEUE).context["cl"].queryset.values_list("pk", flat=True)
    assert LogEntry.objects.get().change_message == "released: The authors sent their code."


def test_a_rejection_needs_a_reason_which_the_owner_sees(held, api, staff):
    assert decide(staff, held, "rejected", " ").context["errors"]
    decide(staff, held, "rejected", "These are the labels.")
    mine = api.get(f"/api/v1/submissions/{held.pk}").json()
    assert (mine["hold"], mine["hold_reason"].endswith("These are the labels.")) == ("rejected", True)
    assert board_rows() == []


def test_staff_can_hold_any_entry(board, alice, api, staff):
    entry = enter(alice, board)
    staff.post("/admin/ssdd/submission/", {"action": "hold_for_review", "_selected_action": [entry.pk]})
    assert (api.change(entry.pk, public=True).json()["hold"], board_rows()) == ("held", [])
    assert LogEntry.objects.get().change_message == "Held for review."
