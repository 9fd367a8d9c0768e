"""Every address, as nobody, a stranger, the owner and staff. A new route fails until it is listed here."""

import re
from types import SimpleNamespace

import pytest
from django.contrib import admin
from django.core.cache import caches
from django.db import transaction
from django.urls import URLResolver, get_resolver, reverse

from ssdd_eval import load_dataset
from ssdd_server import policy
from ssdd_server.models import Image, ReportedResult, Submission
from ssdd_server.services import entries, rescoring, teams, tokens
from tests.server.challenges import make_challenge
from tests.server.fixtures import enter, make_user
from tests.server.helpers import Api, labels_as_predictions
from tests.server.small_sets import write_set

ROLES = ("nobody", "stranger", "owner", "staff")
# The status that each role gets.
OPEN, LEADS_ON, SIGNED_IN = (200,) * 4, (302,) * 4, (302, 200, 200, 200)
SIGNED_OUT = (200, 302, 302, 302)
SITE = {
    **dict.fromkeys(["home", "rules", "board", "board_export", "reported", "dataset", "browse"], OPEN),
    **dict.fromkeys(["image", "sample", "healthz", "api:get_leaderboard", "api:list_datasets"], OPEN),
    **dict.fromkeys(["api:openapi-json", "api:openapi-view"], OPEN),
    **dict.fromkeys(["boards", "datasets", "delete_account"], LEADS_ON),  # the last asks for the password
    **dict.fromkeys(["submit", "my_submissions", "tokens", "account_data", "export_account"], SIGNED_IN),
    **dict.fromkeys(["api:list_my_submissions", "api:who_am_i"], (401, 200, 200, 200)),
    "api:create_submission": (401, 202, 202, 202),
    "api:api-root": (404,) * 4,
    **dict.fromkeys(["dataset_download", "dataset_labels", "api:download_dataset"], (404,) * 4),  # not hidden
    "revoke_token": LEADS_ON,
    **dict.fromkeys(["account_login", "account_signup"], SIGNED_OUT),
    **dict.fromkeys(["account_logout", "account_email", "account_change_password"], SIGNED_IN),
    **dict.fromkeys(["account_reauthenticate"], SIGNED_IN),
    **dict.fromkeys(["account_inactive", "account_email_verification_sent", "account_confirm_email"], OPEN),
    **dict.fromkeys(["account_reset_password_from_key", "account_reset_password_from_key_done"], OPEN),
    **dict.fromkeys(["account_set_password", "account_confirm_login_code"], LEADS_ON),
    **dict.fromkeys(["account_reset_password", "account_reset_password_done"], (404,) * 4),  # without mail
}
# For an entry on the board, and for one that is not.
VISIBLE = (OPEN, (404, 404, 200, 200))
ENTRY = {
    **dict.fromkeys(["submission", "submission_status", "badge", "explorer", "api:get_submission"], VISIBLE),
    **dict.fromkeys(["compare", "compare_images", "table", "table_export"], VISIBLE),
    **dict.fromkeys(["table_figure", "table_figure_download"], VISIBLE),
    **dict.fromkeys(["edit_submission", "delete_submission"], ((302, 404, 200, 404),) * 2),
    **dict.fromkeys(["publish_submission", "offer_model"], ((302, 404, 302, 404),) * 2),
    **dict.fromkeys(["download_model", "api:download_model"], ((404,) * 4,) * 2),  # these entries have none
    "download_submission": ((302, 404, 200, 200),) * 2,
    **dict.fromkeys(["api:list_runs", "api:get_estimates"], VISIBLE),
    "api:download_file": ((401, 404, 200, 200),) * 2,
    "api:download_id_map": ((401, 404, 404, 404),) * 2,  # these entries have none
    "api:change_submission": ((401, 404, 200, 404),) * 2,
    "api:delete_submission": ((401, 404, 204, 404),) * 2,
}
# Here the owner has a team, which has invited the stranger. An API call has its method.
MEMBERS, MEMBERS_NO_BODY = (401, 403, 200, 403), (401, 403, 204, 403)
CHALLENGE = {
    **dict.fromkeys(["challenges", "challenge", "challenge_status"], ("GET", OPEN)),
    **dict.fromkeys(["api:list_challenges", "api:get_challenge"], ("GET", OPEN)),
    "join_challenge": ("GET", LEADS_ON),
    "challenge_team": ("GET", (302, 302, 200, 302)),
    "api:join_challenge": ("POST", (401, 200, 200, 200)),
    "api:leave_team": ("POST", (401, 204, 204, 204)),
    "api:get_team": ("GET", MEMBERS),
    "api:rename_team": ("PATCH", MEMBERS),
    "api:pick_final_entries": ("PUT", MEMBERS),
    "api:invite_to_team": ("PUT", MEMBERS),
    "api:withdraw_invitation": ("DELETE", MEMBERS_NO_BODY),
    "api:accept_invitation": ("POST", (401, 200, 422, 422)),
    "api:decline_invitation": ("POST", (401, 204, 204, 204)),
}


def routes(patterns=None, namespace=""):
    """Each route's name, and the names of its parameters. The admin's nameless ones only redirect."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(
                pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else namespace
            )
        elif pattern.name or namespace != "admin:":
            yield f"{namespace}{pattern.name}", list(pattern.pattern.regex.groupindex)


ROUTES = dict(routes())
# Older versions of allauth lack these.
SITE |= {name: LEADS_ON for name in ROUTES if name.endswith("_reauthentication_code")}


@pytest.fixture
def site(board, alice, bob, demo, sample):
    """Alice has one entry on the board, and three that are not. One is a second run of the same method."""
    users = {"stranger": bob, "owner": alice, "staff": make_user("root", is_staff=True, is_superuser=True)}
    clients = {"nobody": Api()} | {role: Api(tokens.create(user, "test")) for role, user in users.items()}
    for role, user in users.items():
        clients[role].force_login(user)
    listed = enter(alice, board, method="Shared name")
    hidden = [enter(alice, board, seed=1, method="Shared name", public=False, authors="Secret authors")]
    hidden += [enter(alice, board, labels_as_predictions(demo), method=f"Secret {word}") for word in "AB"]
    entries.review(hidden[-1], release=False, note="Secret note")
    values = {
        "dataset": "demo",
        "task": "bbox",
        "format": "csv",
        "suffix": "json",
        "figure": "curves",
        "sha256": Image.objects.first().sha256,
    }
    values |= {"id": alice.tokens.get().pk, "key": "wrong", "uidb36": "0"}
    return SimpleNamespace(clients=clients, listed=listed, hidden=hidden, values=values, sample=sample)


def send(site, client, name, entry):
    values = site.values | ({"id": entry.pk} if entry else {})
    if name == "table_figure_download":
        values["format"] = "svg"
    path = reverse(name, kwargs={parameter: values[parameter] for parameter in ROUTES[name]})
    if name == "api:create_submission":
        return client.upload(site.sample)
    if name == "api:change_submission":
        return client.change(entry.pk, public=True)
    if name == "api:delete_submission":
        return client.delete(path)
    if name in ("publish_submission", "offer_model", "revoke_token", "export_account"):
        return client.post(path, {"public": "yes"})
    if name.startswith("table"):
        return client.get(path, {"row": site.listed.pk, "entry": entry.pk})
    return client.get(path, {"a": site.listed.pk, "b": entry.pk} if name.startswith("compare") else {})


def visit(site, role, name, entry=None):
    """The status and the body. Whatever the request changed is undone."""
    with transaction.atomic():
        response = send(site, site.clients[role], name, entry)
        body = response.getvalue()
        transaction.set_rollback(True)
    site.clients[role].cookies.pop("messages", None)
    return response.status_code, re.sub(rb'(csrfmiddlewaretoken" value|csrf-token)="\w*"', b"", body)


def statuses(site, name, entry=None):
    return tuple(visit(site, role, name, entry)[0] for role in ROLES)


def test_every_route_is_known():
    assert {name for name in ROUTES if not name.startswith("admin:")} == {*SITE, *ENTRY, *CHALLENGE}


def test_each_role_gets_what_it_may(site):
    assert {name: statuses(site, name) for name in SITE} == SITE
    for hidden in site.hidden:
        found = {name: (statuses(site, name, site.listed), statuses(site, name, hidden)) for name in ENTRY}
        assert found == ENTRY


def test_each_role_gets_what_it_may_of_a_challenge(site, alice, tmp_path):
    challenge = make_challenge(load_dataset(write_set(tmp_path / "set"), "harbour"))
    teams.join(alice, challenge)
    values = {"name": "harbour", "username": "bob", "invitation": teams.invite(alice, challenge, "bob").pk}
    bodies = {"api:rename_team": '{"name": "Gulls"}', "api:pick_final_entries": '{"ids": []}'}

    def status(role, name):
        path = reverse(name, kwargs={parameter: values[parameter] for parameter in ROUTES[name]})
        with transaction.atomic():
            answer = site.clients[role].generic(CHALLENGE[name][0], path, bodies.get(name, ""))
            transaction.set_rollback(True)
        return answer.status_code

    found = {name: (CHALLENGE[name][0], tuple(status(role, name) for role in ROLES)) for name in CHALLENGE}
    assert found == CHALLENGE


def test_others_see_the_same_as_if_the_hidden_entries_did_not_exist(site, alice, board):
    """Byte for byte, so that a count or a rank cannot give one away."""
    site.hidden.append(enter(alice, board, method="Secret, not scored yet", scored=False))
    site.values["format"] = "json"
    # Left out: a new entry's own id, the queue's age, and a zip that holds the time.
    pages = [
        (name, None) for name in SITE if name not in ("api:create_submission", "healthz", "export_account")
    ]
    pages += [(name, entry) for name in ENTRY for entry in (site.listed, *site.hidden)]

    def everything():
        caches["process"].clear()
        seen = {(role, *page): visit(site, role, *page) for role in ROLES[:2] for page in pages}
        return seen | {
            role: site.clients[role].get("/compare/?q=Secret").text.count("Secret") for role in ROLES[:2]
        }

    with_them = everything()
    for entry in site.hidden:
        entries.delete(entry)
    without = everything()
    assert [page for page in without if with_them[page] != without[page]] == []


def test_the_policy_alone_can_hide_the_labels_and_the_images(site, monkeypatch):
    pages = [*((name, None) for name in SITE), *((name, site.listed) for name in ENTRY)]
    before = {page: visit(site, "stranger", *page)[0] for page in pages}  # which also fills the caches
    for rule in ("can_see_labels", "can_see_images"):
        monkeypatch.setattr(policy, rule, lambda user, _: user.is_staff)
    after = {page: visit(site, "stranger", *page)[0] for page in pages}
    changed = {name: after[name, entry] for name, entry in pages if after[name, entry] != before[name, entry]}
    forbidden = ["explorer", "compare_images", "api:get_estimates", "table_figure", "table_figure_download"]
    assert changed == {"image": 404} | dict.fromkeys(forbidden, 403)
    assert {visit(site, "staff", name, entry)[0] for name, entry in pages if name in changed} == {200}


def test_the_admin_is_for_staff_alone_and_all_its_pages_load(site, board):
    ReportedResult.objects.create(board=board, method="Net", source="A paper")
    rescoring.start(Submission.objects.all(), "all")
    rows = {
        f"admin:{model._meta.app_label}_{model._meta.model_name}_": str(row.pk)
        for model in admin.site._registry
        if (row := site.hidden[1] if issubclass(model, Submission) else model.objects.first())
    }
    for name in [name for name in ROUTES if name.startswith("admin:")]:
        id = next((id for prefix, id in rows.items() if name.startswith(prefix)), None)
        values = {"object_id": id or 1, "id": id, "content_type_id": 1, "app_label": "ssdd"}
        path = reverse(name, kwargs={parameter: values[parameter] for parameter in ROUTES[name]})
        *others, staff = (site.clients[role].get(path).status_code for role in ROLES)
        assert set(others) <= {302, 403}, path
        if name.endswith("_changelist") or (id and name.endswith("_change")):
            assert staff == 200, path
