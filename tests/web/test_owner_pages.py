import io
import zipfile

from django.contrib.auth.models import User

from ssdd_eval.datasets import sample_predictions
from ssdd_server.services import tokens
from tests.server.fixtures import enter
from tests.server.helpers import uploads
from tests.web.pages import parse, read


def test_editing_keeps_what_is_not_changed_and_takes_only_web_links(owner, board, alice):
    entry = enter(alice, board, backbone="ResNet-50", pretrained=False, tta=True, fps=12.5)
    path = entry.get_absolute_url() + "edit/"
    form = read(owner, path).one("form", "prose")
    fields = {field.attrs["name"]: field.attrs.get("value", "") for field in form.all("input")}
    fields |= {menu.attrs["name"]: menu.one(selected=None).attrs["value"] for menu in form.all("select")}

    for link in ("javascript:alert(1)", "ftp://example.org/code", "data:text/html,x"):
        refused = parse(owner.post(path, fields | {"code_url": link, "authors": "Typed"}), 422)
        assert refused.one(name="authors").attrs["value"] == "Typed"
    assert "Control characters" in parse(owner.post(path, fields | {"authors": "a\x07"}), 422).text

    assert owner.post(path, fields | {"method": "Renamed", "code_url": "example.org/code"}).status_code == 302
    entry.refresh_from_db()
    assert (entry.method, entry.code_url, entry.backbone) == (
        "Renamed",
        "https://example.org/code",
        "ResNet-50",
    )
    assert (entry.pretrained, entry.tta, entry.extra_data, entry.fps) == (False, True, None, 12.5)
    assert "Renamed" in read(owner, board.get_absolute_url()).one(id="board").text


def test_download_then_delete(owner, board, alice, demo, store, django_capture_on_commit_callbacks):
    path = enter(alice, board).get_absolute_url()
    download = owner.get(path + "download/")
    assert download["Content-Disposition"] == 'attachment; filename="predictions.json"'
    assert download.getvalue() == sample_predictions(demo, "bbox")
    assert owner.get(path + "download/?file=id_map").status_code == 404

    assert "Delete this entry?" in read(owner, path + "delete/").text
    with django_capture_on_commit_callbacks(execute=True):
        owner.post(path + "delete/")
    assert (owner.get(path).status_code, uploads(store)) == (404, [])
    assert "19 of 20 left" in read(owner, "/submissions/").text


def test_my_submissions_plots_each_run(owner, board, alice):
    best = max(enter(alice, board, seed=seed, public=False).evaluation.ranking_value for seed in range(3))
    page = read(owner, "/submissions/")
    assert page.one("path", "large_dots").attrs["d"].count("M") == len(page.one("table").rows()) == 3
    assert f"the best has AP {100 * best:.1f}" in page.one("figcaption").text


def test_a_token_is_shown_once_and_can_be_revoked(owner, alice):
    secret = parse(owner.post("/accounts/tokens/", {"name": "lab server"}, follow=True)).one(id="secret").text
    assert tokens.authenticate(secret) == alice
    page = read(owner, "/accounts/tokens/")
    assert secret not in page.text
    assert page.one("table").rows()[0][0] == "lab server"
    owner.post(page.one("table").one("form").attrs["action"])
    assert tokens.authenticate(secret) is None


def test_export_then_delete_the_account(owner, board, alice, store, django_capture_on_commit_callbacks):
    entry = enter(alice, board)
    archive = zipfile.ZipFile(io.BytesIO(owner.post("/accounts/data/export/").getvalue()))
    assert f"submissions/{entry.pk}/submission.json" in archive.namelist()

    asked = owner.get("/accounts/delete/")
    assert "/accounts/reauthenticate/" in asked["Location"]
    owner.post(asked["Location"], {"password": "correct horse"})
    assert "not your username" in parse(owner.post("/accounts/delete/", {"username": "bob"})).text
    with django_capture_on_commit_callbacks(execute=True):
        done = owner.post("/accounts/delete/", {"username": "alice"}, follow=True)
    assert "are deleted" in parse(done).text
    assert (User.objects.filter(username="alice").exists(), uploads(store)) == (False, [])
