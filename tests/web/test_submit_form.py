"""The upload and edit forms, as the site answers them without JavaScript."""

import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ssdd_eval.datasets import sample_predictions
from ssdd_server.models import Submission
from ssdd_server.services import entries
from tests.server.fixtures import enter
from tests.web.filling import fields_of, strict_client
from tests.web.pages import parse

OWN_PAGE = {"Origin": "http://testserver"}


def upload(client, data, headers=None, **fields):
    fields = {"task": "bbox", "method": "MyNet", "file": SimpleUploadedFile("a.json", data), **fields}
    return client.post("/submit/", fields, follow=True, headers=headers)


def sign_in(client, page):
    fields = fields_of(page) | {"login": "alice", "password": "correct horse"}
    return client.post("/accounts/login/", fields, follow=True)


def test_a_refusal_names_the_forms_fields(owner, board):
    renumbered = json.dumps([{"image_id": 987654, "bbox": [1, 2, 30, 40], "score": 0.5}]).encode()
    refusal = parse(upload(owner, renumbered), 422).all(role="alert")[0].text
    assert "“Id map”" in refusal
    assert "--" not in refusal and "id_map" not in refusal


def test_a_refusal_asks_for_the_id_map_again(owner, board):
    page = parse(upload(owner, b"[", id_map=SimpleUploadedFile("map.json", b"{}")), 422)
    assert "Choose the file and the id map again" in page.text


def test_a_line_break_counts_once(owner, board, demo):
    lines = ["a" * 19] * 100
    upload(owner, sample_predictions(demo, "bbox"), description="\r\n".join(lines))
    assert [entry.description for entry in Submission.objects.all()] == ["\n".join(lines)]
    assert (
        entries.update(Submission.objects.get(), {"description": "\r\n".join(lines)}).description.count("\r")
        == 0
    )


@pytest.mark.parametrize("lost", [["sessionid"], ["sessionid", "csrftoken"]])
def test_a_lapsed_session_keeps_what_was_typed(board, alice, lost):
    client = strict_client(alice)
    typed = {"task": "rbox", "method": "Typed", "description": "One\r\ntwo", "public": "on", "tta": "False"}
    fields = fields_of(client.get("/submit/")) | typed
    for name in lost:
        del client.cookies[name]
    login = upload(client, b"[]", OWN_PAGE, **fields)
    assert "You were signed out" in login.text

    page = sign_in(client, login)
    assert typed.items() <= fields_of(page, "method").items()
    assert "Not submitted" in page.text and not Submission.objects.exists()
    assert "Typed" not in client.get("/submit/").text


def test_an_edit_survives_signing_in_again_in_another_tab(board, alice):
    client, entry = strict_client(alice), enter(alice, board, description="One\ntwo")
    path = entry.get_absolute_url() + "edit/"
    fields = fields_of(client.get(path), "method") | {"description": "Typed"}
    del client.cookies["sessionid"]
    sign_in(client, client.get("/accounts/login/"))
    entries.update(entry, {"authors": "Theirs"})

    assert client.post(path, fields, headers={"Origin": "http://example.org"}).status_code == 403
    page = client.post(path, fields, headers=OWN_PAGE, follow=True)
    assert ("Not saved yet" in page.text, Submission.objects.get().description) == (True, "One\ntwo")
    client.post(path, fields_of(page, "method"))
    assert Submission.objects.values_list("description", "authors").get() == ("Typed", "Theirs")


def test_the_tokens_page_says_how_to_install_the_command(owner):
    assert "pip install" in owner.get("/accounts/tokens/").text


def test_one_file_from_one_page_is_one_entry_whatever_happened_between(alice, board, demo):
    browser, data = strict_client(alice), sample_predictions(demo, "bbox")
    page = {"csrfmiddlewaretoken": fields_of(browser.get("/submit/"), "method")["csrfmiddlewaretoken"]}
    upload(browser, data, method="Typo", **page)
    again = upload(browser, data, method="Corrected", **page)
    assert "had already arrived" in again.text
    assert [entry.method for entry in Submission.objects.all()] == ["Typo"]
    assert "had already arrived" not in upload(browser, sample_predictions(demo, "bbox", 1), **page).text
    assert Submission.objects.count() == 2


def test_a_lost_file_is_named_and_costs_the_export_nothing_else(owner, alice, board, store):
    lost, kept = (enter(alice, board, seed=seed) for seed in range(2))
    (store / lost.file.name).unlink()
    assert "is missing from the server" in owner.get(f"/submissions/{lost.pk}/download/").text
    names = zipfile.ZipFile(io.BytesIO(owner.post("/accounts/data/export/").getvalue())).namelist()
    assert f"submissions/{lost.pk}/upload-predictions.json.missing.txt" in names
    assert f"submissions/{kept.pk}/upload-predictions.json" in names


def test_publishing_a_rejected_entry_promises_nothing(owner, alice, board):
    entry = enter(alice, board, public=False)
    entries.review(entry, release=False, note="A copy")
    page = owner.post(f"/submissions/{entry.pk}/publish/", {"public": "yes"}, follow=True)
    assert "will be public" not in page.text and "staff rejected it" in page.text
