"""What a released version stored opens whole. The release's own code, taken from git, does the storing."""

import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace

import httpx
import pytest

from ssdd_eval import evaluate, load_dataset
from ssdd_eval.datasets import sample_predictions
from ssdd_eval.protocol import PROTOCOL_VERSION
from tests.needs import need
from tests.server.faults import UNFINISHED
from tests.server.helpers import labels_as_predictions
from tests.server.processes import Redis, Site, wait_for
from tests.server.small_sets import write_set

RELEASES = ["d60ccf5"]
ROOT = Path(__file__).parents[2]
PACKAGES = ("evaluator", "benchmark", "baselines", "client")
WHICH_CODE = "import ssdd_server; print(ssdd_server.__file__)"
ADD_A_PAPERS_RESULT = (
    "from ssdd_server.models import *; ReportedResult.objects.create("
    "board=Board.objects.get(task='bbox'), method='Printed', AP=0.573, APL=0.118, source='A paper')"
)
# It is marked as synthetic only so that the demo stays the site's default.
LOAD_AN_OWN_SET = (
    "from django.core.management import call_command; call_command('load_dataset', {!r}, '--name', 'own'); "
    "Dataset.objects.filter(name='own').update(synthetic=True)"
)
OPEN_RESCORES = "SELECT id FROM ssdd_rescore WHERE finished_at IS NULL"
HISTORY = (
    "SELECT submission_id, protocol, ranking_value FROM ssdd_evaluation AS evaluation "
    "JOIN ssdd_labelversion AS version ON version.id = version_id ORDER BY evaluation.id"
)
DETAILS = {"authors": "Émile 张", "code_url": "https://example.org/net", "parameters": 2.5, "tta": True}


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    """The PYTHONPATH of a release's code."""
    folder = tmp_path_factory.mktemp("release")
    command = ["git", "-C", ROOT, "archive", "--output", folder / "code.zip", request.param, *PACKAGES]
    found = shutil.which("git") and subprocess.run(command, capture_output=True).returncode == 0
    need(found, f"the release {request.param} is not in this copy's git history")
    with zipfile.ZipFile(folder / "code.zip") as archive:
        archive.extractall(folder)
    return os.pathsep.join(str(folder / package) for package in PACKAGES)


@pytest.fixture(scope="module")
def data(demo_path, tmp_path_factory):
    """The demo set, a list of images for a subset of the operator's, and a set of the operator's."""
    harbour = tmp_path_factory.mktemp("subset") / "harbour.txt"
    dataset = load_dataset(demo_path)
    harbour.write_text("\n".join(dataset.test.names[:12]))
    return SimpleNamespace(
        path=demo_path, dataset=dataset, harbour=harbour, own=write_set(harbour.parent / "own")
    )


@contextmanager
def signed_in(site, password):
    with httpx.Client(base_url=site.url, trust_env=False, timeout=60) as browser:
        browser.get("/accounts/login/")
        form = {"login": "admin", "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        assert browser.post("/accounts/login/", data=form).status_code == 302
        yield browser


def ssdd(site, logins, *arguments, typed=""):
    command = [sys.executable, "-c", "import sys, ssdd_client.cli as cli; sys.exit(cli.main())", *arguments]
    env = site.env | {"SSDD_LOGINS": str(logins)}
    return subprocess.run(command, env=env, input=typed, capture_output=True, text=True, check=True).stdout


def fill(site, data):
    """Entries of every kind, on a board that has moved to a second version, and waits for a third."""
    dataset, (ada, bo, cy) = data.dataset, map(site.token, ("ada", "bo", "cy"))
    boxes, second_run = (sample_predictions(dataset, "bbox", seed) for seed in (0, 1))
    ids = dataset.test.ids.tolist()
    renumbered = json.dumps([row | {"image_id": ids.index(row["image_id"])} for row in json.loads(boxes)])
    images = [{"id": at, "file_name": f"{name}.jpg"} for at, name in enumerate(dataset.test.names)]
    uploads = {
        "Public": (ada, {"file": boxes}, {"public": True, **DETAILS}),
        "Public, second run": (ada, {"file": second_run}, {"public": True, "method": "Public"}),
        "Public, sent again": (ada, {"file": gzip.compress(boxes)}, {"public": True, "method": "Public"}),
        "Lost": (bo, {"file": sample_predictions(dataset, "bbox", 3)}, {"public": True}),
        "Rival": (bo, {"file": sample_predictions(dataset, "bbox", 2)}, {"public": True}),
        "Private": (ada, {"file": gzip.compress(sample_predictions(dataset, "segm"))}, {"task": "segm"}),
        "Rotated": (bo, {"file": sample_predictions(dataset, "rbox")}, {"task": "rbox", "public": True}),
        "Mapped": (bo, {"file": renumbered.encode(), "id_map": json.dumps({"images": images}).encode()}, {}),
        "Held": (bo, {"file": labels_as_predictions(dataset)}, {"public": True}),
    }
    entries = {}
    for method, (token, files, fields) in uploads.items():
        headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": method}
        form = {"task": "bbox", "method": method, **fields}
        answer = site.http.post("/api/v1/submissions", data=form, files=files, headers=headers)
        entries[method] = SimpleNamespace(id=answer.raise_for_status().json()["id"], token=token, files=files)
    load = ["load_dataset", data.path, "--subset", f"harbour={data.harbour}", "--correction", "A harbour"]
    site.manage(*load)
    site.manage("rescore")
    wait_for(lambda: not site.query(UNFINISHED))
    site.manage(*load, "--subset", f"quay={data.harbour}")
    site.manage("shell", "-c", f"{ADD_A_PAPERS_RESULT}; {LOAD_AN_OWN_SET.format(str(data.own))}")
    password = re.search(r"Password: (\S+)", site.log)[1]
    return SimpleNamespace(entries=entries, ada=ada, bo=bo, cy=cy, password=password)


def unchanged_by_protocol(entry):
    """Protocol 2 has other intervals, and one threshold for all subsets."""
    report = entry["report"]
    subsets = {
        name: {
            key: value
            for key, value in metrics.items()
            if key != "AP_ci" and (name == "all" or key[0] == "A")
        }
        for name, metrics in report["subsets"].items()
    }
    report = report | {"subsets": subsets, "errors": report["errors"]["all"], "protocol": None}
    return entry | {"url": None, "rescore_error": None, "report": report}


def look(site, stored):
    """All that users can see of the entries, and that no release may change."""
    seen = {"users": site.query("SELECT username, password FROM auth_user ORDER BY id")}
    for task in ("bbox", "rbox", "segm"):
        board = site.board(task=task, subset="harbour")
        seen[task] = {row["method"]: (row["owner"], row["details"]["authors"]) for row in board["entries"]}
        seen[task, "labels"] = board["labels"]
    seen["subsets"] = site.http.get("/api/v1/datasets").json()["datasets"][0]["boards"][0]["subsets"]
    papers = site.http.get("/leaderboards/demo/bbox/reported/").text
    assert all(text in papers for text in ("Printed", "57.3", "11.8"))
    for token in (stored.ada, stored.bo):
        seen[token] = site.http.get("/api/v1/me", headers={"Authorization": f"Bearer {token}"}).json()
    with signed_in(site, stored.password) as admin:
        for method, entry in stored.entries.items():
            page = f"/submissions/{entry.id}/"
            seen[method] = unchanged_by_protocol(site.entry(entry.token, entry.id))
            stranger = stored.bo if entry.token == stored.ada else stored.ada
            seen[method, "visible"] = site.http.get(page).is_success, "id" in site.entry(stranger, entry.id)
            assert admin.get(page).is_success
            if method == "Lost":
                continue
            assert admin.get(page + "images/").is_success
            assert admin.get(page + "download/").content == entry.files["file"]
            if "id_map" in entry.files:
                assert admin.get(page + "download/?file=id_map").content == entry.files["id_map"]
    image = re.search(r"/datasets/demo/images/\w+", site.http.get("/datasets/demo/browse/").text)[0]
    return seen | {"image": site.http.get(image).raise_for_status().content}


def like(new, old):
    """`new` without the keys that `old` lacks, as a later release may say more."""
    both = isinstance(new, dict) and isinstance(old, dict)
    return {key: like(new[key], old[key]) for key in old if key in new} if both else new


def check_rows(site, before, protocol):
    """Each row is the mean of the APs that the release gave, and has a verdict."""
    runs = {"Public": ["Public", "Public, second run"], "Rival": ["Rival"], "Lost": ["Lost"]}
    for subset in ("all", "harbour"):
        board = site.board(subset=subset)
        rows = {row["method"]: row for row in board["entries"]}
        for method, own in runs.items():
            right = [before[name]["report"]["subsets"][subset]["AP"] for name in own]
            assert (rows[method]["metrics"]["AP"], rows[method]["runs"]) == (fmean(right), len(own))
        assert board["protocol"] == protocol
    assert "untested" not in {row["verdict"] for row in site.board()["entries"]}


def check_labels_stay_public(site, stored):
    """The operator's own set too, which would be hidden if it were loaded now."""
    datasets = site.http.get("/api/v1/datasets").json()["datasets"]
    assert {one["name"]: one["public_labels"] for one in datasets} == {"demo": True, "own": True}
    public = stored.entries["Public"].id
    assert site.http.get(f"/api/v1/submissions/{public}").json()["report"]["curves"]
    assert site.http.get(f"/api/v1/submissions/{public}/estimates").status_code == 200


def check_what_is_new(site, stored, dataset, before):
    """With no command from the operator, the boards move to this protocol, and the site gains one."""
    wait_for(lambda: not site.query(UNFINISHED) and not site.query(OPEN_RESCORES))
    check_rows(site, before, PROTOCOL_VERSION)
    check_labels_stay_public(site, stored)
    semantic = site.board(task="semantic", subset="harbour")
    assert [(row["method"], row["reference"]) for row in semantic["entries"]] == [("CFAR", True)]
    assert (semantic["labels"], semantic["label_version"]) == (site.board(task="segm")["labels"], 1)

    rotated = stored.entries["Rotated"]
    right = evaluate(rotated.files["file"], dataset, "rbox", bootstrap=0).subsets["all"]["angle_error"]
    rows = {row["id"]: row["metrics"] for row in site.board(task="rbox", sort="angle_error")["entries"]}
    report = site.entry(rotated.token, rotated.id)["report"]
    assert rows[rotated.id]["angle_error"] == report["subsets"]["all"]["angle_error"] == right > 0
    history = site.query(HISTORY)
    for method in stored.entries.keys() - {"Lost"}:
        own = [(protocol, value) for id, protocol, value in history if id == stored.entries[method].id]
        assert own == [(protocol, before[method]["AP"]) for protocol in (1, 1, PROTOCOL_VERSION)]


@pytest.mark.parametrize("made_on", ["sqlite", "postgres"])
def test_a_home_and_a_backup_of_a_release_open_whole(made_on, release, data, request, tmp_path):
    def database(kind):
        url = request.getfixturevalue("postgres").new_database() if kind == "postgres" else ""
        return {"DATABASE_URL": url, "SSDD_PROCESSES": 1}

    home = {"SSDD_HOME": tmp_path / "home", "SSDD_DATA": data.path, **database(made_on)}
    logins, backup = tmp_path / "logins.json", tmp_path / "backup.zip"
    with Site(PYTHONPATH=release, **home) as old:
        stored = fill(old, data)
        before = look(old, stored)
        assert release.split(os.pathsep)[1] in old.manage("shell", "-c", WHICH_CODE).stdout
        old.manage("backup", backup)
        ssdd(old, logins, "login", old.url, typed=stored.ada)
    visible = {method: before[method, "visible"] for method in stored.entries}
    assert {method for method, by in visible.items() if not any(by)} == {"Private", "Mapped", "Held"}
    assert (before["Held"]["hold"], before["subsets"][-1]) == ("held", "harbour")
    lost = stored.entries["Lost"]
    (home["SSDD_HOME"] / "files/uploads" / lost.id).unlink()

    with Site("serve", "--no-worker", "--no-sweep", **home) as web:  # as Compose runs it
        check_rows(web, before, 1)
        meanwhile = web.upload(stored.cy, lost.files["file"], method="Meanwhile", public=True).json()["id"]
        web.stop(signal.SIGKILL)

    with Site(port=old.port, **home) as upgraded:
        check_what_is_new(upgraded, stored, data.dataset, before)
        assert meanwhile in [row["id"] for row in upgraded.board()["entries"]]
        assert "is missing" in upgraded.entry(lost.token, lost.id)["rescore_error"]
        assert like(look(upgraded, stored), before) == before
        assert stored.entries["Private"].id in ssdd(upgraded, logins, "list")
        public = stored.entries["Public"]
        again = upgraded.upload(public.token, public.files["file"], key="Public")
        assert again.json()["id"] == public.id
        upgraded.manage("rescore", "--accept-losses")
        assert "Public" in [row["method"] for row in upgraded.board(subset="quay")["entries"]]

    restored = Site(**database(made_on))
    restored.manage("migrate")  # as a worker that started first would, so the restore must go back
    restored.manage("restore", backup)
    with restored:
        check_what_is_new(restored, stored, data.dataset, before)
        assert like(look(restored, stored), before) == before


def test_an_upload_that_a_release_left_waiting_is_scored_by_a_worker_that_started_first(
    release, labels_path, sample
):
    with Redis() as redis:
        variables = {"SSDD_DATA": labels_path, "SSDD_PROCESSES": 1, "REDIS_URL": redis.url}
        with Site("serve", "--no-worker", "--no-sweep", PYTHONPATH=release, **variables) as old:
            id = old.upload(old.token("ada"), sample).json()["id"]
            old.stop()
            with (
                Site("worker", SSDD_HOME=old.home, **variables) as worker,  # with no sweep to help it
                Site("serve", "--no-worker", "--no-sweep", SSDD_HOME=old.home, **variables),
            ):
                assert wait_for(lambda: worker.events("scored"))[0]["submission"] == id
