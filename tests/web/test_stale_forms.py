"""A form that was opened before somebody else's change."""

from datetime import UTC, datetime

from django.contrib.auth.models import Group, User
from django.forms import SplitDateTimeField, modelform_factory
from django.http import HttpResponse, QueryDict
from django.utils.http import urlencode

from ssdd_server.services import entries
from tests.server.fixtures import enter
from tests.web.filling import fields_of


def test_two_tabs_keep_each_others_changes(owner, board, alice):
    entry = enter(alice, board, description="One\ntwo", fps=12.5, tta=True, code_url="https://example.org")
    path = entry.get_absolute_url() + "edit/"
    stale = fields_of(owner.get(path), "method")
    theirs = {"authors": "Theirs", "description": "Three", "fps": 3, "tta": None, "pretrained": False}
    entries.update(entry, theirs | {"code_url": "", "public": False})

    assert owner.post(path, stale | {"backbone": "Mine", "authors": "Theirs"}).status_code == 302
    entry.refresh_from_db()
    assert {name: getattr(entry, name) for name in theirs} == theirs
    assert (entry.backbone, entry.code_url, entry.public) == ("Mine", "", False)


def test_a_field_that_both_changed_is_refused_once_and_nothing_typed_is_lost(owner, board, alice):
    entry = enter(alice, board, description="One\ntwo")
    path = entry.get_absolute_url() + "edit/"
    stale = fields_of(owner.get(path), "method")
    entries.update(entry, {"authors": "Theirs", "tta": False, "hardware": "Their GPU"})

    refused = owner.post(path, stale | {"authors": "Mine", "tta": "True", "description": "Typed"})
    entry.refresh_from_db()
    assert (refused.status_code, entry.authors, entry.description) == (422, "Theirs", "One\ntwo")
    assert set(refused.context["form"].errors) == {"authors", "tta"}
    assert "changed to “Theirs”" in refused.text and "changed to “No”" in refused.text

    assert owner.post(path, fields_of(refused, "method")).status_code == 302
    entry.refresh_from_db()
    assert (entry.authors, entry.tta, entry.description, entry.hardware) == (
        "Mine",
        True,
        "Typed",
        "Their GPU",
    )


def test_lists_dates_and_ticks_survive_a_refusal(alice):
    """The kinds of field that only the admin has."""
    from ssdd_server.forms import ChangesOnly

    names = ["username", "groups", "is_staff", "is_active", "date_joined", "last_login"]
    dates = dict.fromkeys(["date_joined", "last_login"], SplitDateTimeField)
    form_class = modelform_factory(User, ChangesOnly, names, field_classes=dates)

    def page(form):
        return fields_of(HttpResponse(f"<form>{form}</form>"), "username")

    def send(fields):
        return form_class(QueryDict(urlencode(fields, doseq=True)), instance=User.objects.get())

    group, then = Group.objects.create(name="reviewers"), datetime(2020, 1, 2, tzinfo=UTC)
    stale = page(form_class(instance=alice))
    User.objects.update(is_active=False, last_login=then)
    typed = {"groups": group.pk, "is_staff": "on", "date_joined_0": "2020-01-02", "date_joined_1": "00:00"}
    refused = send(stale | typed | {"username": "two words"})
    assert list(refused.errors) == ["username"]

    corrected = send(page(refused) | {"username": "alice"})
    assert (corrected.errors, corrected.changed_data) == ({}, ["groups", "is_staff", "date_joined"])
    stale = page(form_class(instance=corrected.save()))
    saved = User.objects.get()
    assert (saved.is_active, saved.last_login, saved.date_joined) == (False, then, then)

    saved.groups.clear()
    untouched = send(stale)
    assert (untouched.is_valid(), untouched.changes(), untouched.save().groups.count()) == (True, {}, 0)
