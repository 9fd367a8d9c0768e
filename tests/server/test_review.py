"""Entries that are too close to the labels."""

import pytest
from django.contrib.admin.models import LogEntry

from ssdd_server.models import Submission
from ssdd_server.services import rescoring, tokens
from tests.server.fixtures import enter, score_all
from tests.server.helpers import Api, board_rows, labels_as_predictions
from tests.web.filling import fields_of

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


def test_the_reason_for_a_release_reaches_the_owner_and_nobody_else(held, api, staff, bob):
    decide(staff, held, "released", "The authors sent their code.")
    readers = (api, Api(tokens.create(bob, "test")), Api())
    notes = [reader.get(f"/api/v1/submissions/{held.pk}").json().get("review_note") for reader in readers]
    assert notes == ["The authors sent their code.", None, None]


def test_holding_a_rejected_entry_keeps_the_rejection_and_its_reason(held, api, staff):
    decide(staff, held, "rejected", "These are the labels.")
    staff.post("/admin/ssdd/submission/", {"action": "hold_for_review", "_selected_action": [held.pk]})
    mine = api.get(f"/api/v1/submissions/{held.pk}").json()
    assert (mine["hold"], mine["hold_reason"].endswith("These are the labels.")) == ("rejected", True)


@pytest.mark.parametrize("meanwhile", ["rejected", "edited"])
def test_a_review_form_does_not_release_what_has_changed_since(held, api, staff, meanwhile):
    address, release = f"{QUEUE}{held.pk}/change/", {"decision": "released", "reason": "Looks fine."}
    stale = fields_of(staff.get(address), "reason")
    if meanwhile == "rejected":
        decide(staff, held, "rejected", "These are the labels.")
    else:
        api.change(held.pk, description="Buy watches")
    stale = fields_of(
        staff.post(address, stale | release | {"reason": ""}), "reason"
    )  # refused, and shown again
    refusal = staff.post(address, stale | release, follow=True)
    assert (board_rows(), "has changed since" in refusal.text) == ([], True)
    assert not LogEntry.objects.filter(change_message__startswith="released").exists()
    staff.post(address, fields_of(refusal, "reason") | release)
    assert len(board_rows()) == 1
