"""Models, from their upload to their score, with the job in the test's process and real locked children."""

import io
import json
import os
import zipfile

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

import ssdd_eval
from ssdd_eval.running import decode_image, run_model
from ssdd_server.jobs import leases
from ssdd_server.models import Image, ModelRun, Submission
from ssdd_server.sandbox import process
from ssdd_server.services import (
    account_export,
    integrity,
    loading,
    model_runs,
    quota,
    rescoring,
    tokens,
    version_changes,
)
from ssdd_server.services.model_runs import MODELS
from tests.models import graphs
from tests.needs import need
from tests.server.challenges import close, make_challenge
from tests.server.entrants import Entrant, rows
from tests.server.faults import children
from tests.server.fixtures import run_models, score_all
from tests.server.helpers import Api, board_rows, uploads

need(process.why_unavailable() is None, "this machine cannot run models")


@pytest.fixture(autouse=True)
def one_core(settings):
    """And no child is left behind by any test."""
    settings.SSDD_MODEL_CORES = 1
    before = set(children(os.getpid()))
    yield
    assert not [pid for pid in set(children(os.getpid())) - before if is_sandbox(pid)]


def is_sandbox(pid):
    with open(f"/proc/{pid}/cmdline", "rb") as file:  # noqa: PTH123
        return b"sandbox" + b".child" in file.read()


def send(api, model, name="model.onnx", **fields):
    return api.upload(b"", file=SimpleUploadedFile(name, model), **fields)


def accepted(api, model, **fields):
    answer = send(api, model, **fields)
    assert answer.status_code == 202, answer.text
    return answer.json()["id"]


def finished(api, id):
    run_models()
    score_all()
    return api.get(f"/api/v1/submissions/{id}").json()


def download(api, id, what):
    answer = api.get(f"/api/v1/submissions/{id}/{what}")
    return b"".join(answer.streaming_content) if answer.status_code == 200 else answer.status_code


def test_the_life_of_a_model(
    board, api, alice, bob, demo, store, settings, django_capture_on_commit_callbacks
):
    settings.SSDD_MODEL_CORES, model = 2, graphs.bright_spots()
    id = accepted(api, model, public=True, parameters=99, key="once")
    assert accepted(api, model, key="once") == id
    score_all()
    waiting = api.get(f"/api/v1/submissions/{id}").json()
    assert (waiting["status"], waiting["verified"], waiting["cost"]) == ("queued", False, None)
    assert waiting["progress"] == {"stage": "waiting", "ahead": 0, "done": 0, "total": 0}
    assert (quota.models_remaining(alice), quota.remaining(alice)) == (2, 20)

    entry = finished(api, id)
    offline = run_model(model, demo, "bbox", cores=1)
    assert download(api, id, "file") == offline.predictions
    assert entry["AP"] == ssdd_eval.evaluate(offline.predictions, demo, "bbox").subsets["all"]["AP"] > 0
    assert (entry["verified"], entry["hold"], entry["progress"]) == (True, "none", None)
    assert entry["cost"]["parameters"] == offline.cost.parameters != entry["details"]["parameters"] == 99
    assert entry["cost"]["gflops"] == pytest.approx(offline.cost.gflops)
    assert offline.run_as in entry["report"]["read_as"]
    assert [(row["verified"], row["cost"]) for row in board_rows()] == [(True, pytest.approx(entry["cost"]))]
    for measured in ({"cost": {"gflops": 0}}, {"verified": False}):
        assert api.change(id, **measured).status_code == 422

    others = (Api(), Api(tokens.create(bob, "test")))
    assert [download(one, id, "model") for one in (api, *others)] == [model, 404, 404]
    api.change(id, model_offered=True)
    assert [download(one, id, "model") for one in others] == [model, model]
    api.change(id, public=False)
    assert [download(one, id, "model") for one in others] == [404, 404]

    rescoring.start(Submission.objects.all(), "again")
    assert not run_models()
    assert finished(api, id)["AP"] == entry["AP"] and Submission.objects.get().evaluations.count() == 2

    with account_export.export(alice) as file, zipfile.ZipFile(file) as archive:
        assert archive.read(f"submissions/{id}/model-model.onnx") == model
        assert json.loads(archive.read(f"submissions/{id}/submission.json"))["cost"] == entry["cost"]
    stored = str(Submission.objects.get().model)
    check = integrity.file_checks(lambda table, columns: table.objects.values_list(*columns))[stored]
    assert check(io.BytesIO(model)) and not check(io.BytesIO(model[::-1]))

    assert len(uploads(store)) == 2
    with django_capture_on_commit_callbacks(execute=True):
        api.delete(f"/api/v1/submissions/{id}")
    assert uploads(store) == [] and quota.models_remaining(alice) == 2


def test_a_fixed_batch_gives_each_image_its_own_answer(board, api, demo, settings):
    settings.SSDD_MODEL_CORES, model = 2, graphs.brightest_of_three()
    finished(api, id := accepted(api, model))
    assert download(api, id, "file") == run_model(model, demo, "bbox").predictions


def test_a_graph_that_looks_its_answers_up_is_held(board, api, demo):
    labels, answers = demo.labels("bbox"), []
    boxes = np.array(labels.numbers())
    boxes[:, 2:] += boxes[:, :2]
    boxes += np.random.default_rng(0).normal(0, 2, boxes.shape)  # as a cheat would, to look like a detector
    for index, name in enumerate(demo.test.names):
        answers.append((decode_image(demo.read_image(name), name), boxes[labels.image == index]))
    entry = finished(api, accepted(api, graphs.look_up(answers), public=True))
    assert (entry["status"], entry["hold"], entry["verified"]) == ("scored", "held", False)
    assert "look its answers up" in entry["hold_reason"]
    assert board_rows() == []


def test_each_fault_is_named_and_only_a_quick_one_is_free(
    board, api, alice, store, settings, monkeypatch, django_capture_on_commit_callbacks
):
    settings.SSDD_MODEL_SECONDS, settings.SSDD_MODEL_MEMORY_MB, settings.SSDD_MODEL_QUOTA = 1, 300, 9
    monkeypatch.setattr(model_runs, "FORGIVEN_SECONDS", 0.9)
    monkeypatch.setattr(quota, "FORGIVEN_MODELS", 2)
    faults = [
        (graphs.endless(), "limit of 1 s of CPU time", False),
        (graphs.greedy(), "limit of 300 MB of memory", True),
        (graphs.gives_nan(), "NaN", True),
        (graphs.unknown_operator(), "operator", False),  # the day's forgiveness is spent
    ]
    for model, cause, is_free in faults:
        before = quota.models_remaining(alice)
        with django_capture_on_commit_callbacks(execute=True):
            entry = finished(api, accepted(api, model))
        assert (entry["status"], entry["verified"], entry["progress"]) == ("failed", False, None)
        assert cause in entry["error"] and ("No quota was used" in entry["error"]) == is_free
        assert quota.models_remaining(alice) == before - (not is_free)
    assert uploads(store) == []

    # They leave nothing to score again, and keep no board from its next version.
    assert not rescoring.start(Submission.objects.all(), "again").evaluations.exists()
    assert not rescoring.stale_entries().exists() and not version_changes.awaited_entries(board).exists()
    assert finished(api, entry["id"])["error"] == entry["error"]
    assert quota.models_remaining(alice) == 7


def test_what_is_refused_at_once(board, api, store, settings):
    def refusal(model, **fields):
        answer = send(api, model, **fields)
        return answer.status_code, answer.json()["detail"]

    model = graphs.bright_spots()
    assert refusal(b"[]")[1].startswith("The file is not an ONNX model: it is JSON")
    assert "no id map, box format or angle" in refusal(model, box_format="xyxy")[1]
    assert refusal(model, threshold="nan")[0] == 422
    settings.SSDD_MODEL_MB, settings.SSDD_MODEL_QUOTA = 1, 1
    assert refusal(model + bytes(2**20)) == (413, "The model is over the limit of 1 MB.")
    assert uploads(store) == []
    accepted(api, model, name="no ending")
    assert refusal(model)[0] == 429
    Image.objects.all().delete()
    settings.SSDD_MODEL_QUOTA = 2
    assert "but not its images" in refusal(model)[1]


def test_no_model_runs_where_the_sandbox_is_missing(
    board, api, alice, sample, tmp_path, monkeypatch, request
):
    id = accepted(api, graphs.bright_spots())  # by a web server that has it
    (tmp_path / "pyseccomp.py").write_text("raise RuntimeError('Unable to find libseccomp')")
    monkeypatch.syspath_prepend(tmp_path)
    process.why_unavailable.cache_clear()
    request.addfinalizer(process.why_unavailable.cache_clear)
    monkeypatch.setattr(process.Child, "tell", lambda *_: pytest.fail("a child was sent the model"))

    answer = send(api, graphs.bright_spots())
    assert answer.status_code == 422 and "Unable to find libseccomp" in answer.json()["detail"]
    assert "Unable to find libseccomp" in api.get("/api/v1/me").json()["why_no_models"]
    assert api.upload(sample).status_code == 202
    entry = finished(api, id)
    assert entry["status"] == "failed" and "Unable to find libseccomp" in entry["error"]
    assert quota.models_remaining(alice) == 3

    rescoring.start(Submission.objects.filter(pk=id), "again")  # it was not the model's fault
    assert ModelRun.objects.get().status == "queued"


def test_a_run_ends_when_its_entry_is_deleted(board, api):
    id = accepted(api, graphs.endless())
    job = leases.claim(MODELS.jobs())
    api.delete(f"/api/v1/submissions/{id}")
    with pytest.raises(leases.Lost):
        MODELS.work(job)


def test_secret_images_stay_on_the_server(store, demo, staff, monkeypatch):
    challenge = make_challenge(demo, accepts="models", daily_quota=3)
    ann = Entrant("ann")
    ann.call("post", "join")

    # A fault that the training images show is named. One that only a test image shows is not, and costs.
    named = finished(ann, accepted(ann, graphs.gives_nan(), dataset="harbour"))
    assert "NaN" in named["error"] and "training image" in named["error"]
    assert ann.team["quota_remaining"] == 3
    with monkeypatch.context() as patch:
        patch.setattr(model_runs.model_images, "trial_pictures", lambda *_: [])
        unnamed = finished(ann, accepted(ann, graphs.gives_nan(), dataset="harbour"))
    assert unnamed["error"] == " ".join(
        [model_runs.ON_SECRET_IMAGES, model_runs.NOTHING_IN_TRIAL, model_runs.NOT_FORGIVEN]
    )
    assert "NaN" in ModelRun.objects.get(submission=unnamed["id"]).staff_error
    assert ann.team["quota_remaining"] == 2

    id = accepted(ann, graphs.bright_spots(), dataset="harbour")
    assert close(challenge).closed_at is None  # it waits for the run
    assert send(ann, graphs.bright_spots(), dataset="harbour").status_code == 403
    entry = finished(ann, id)
    report = entry["report"]
    assert entry["verified"] and entry["reading"] is None and download(ann, id, "file") == 403
    assert (report["warnings"], report["detections"], report["predictions"]) == ([], None, "")
    assert all(one["F1_threshold"] == round(one["F1_threshold"], 2) for one in report["subsets"].values())
    with account_export.export(ann.user) as file, zipfile.ZipFile(file) as archive:
        assert not [name for name in archive.namelist() if "upload-" in name]

    assert close(challenge).finished_at
    [final] = rows("harbour-final")
    assert final["verified"] and ModelRun.objects.count() == 3
    assert ann.get(f"/api/v1/submissions/{final['id']}").json()["report"]["detections"] is None

    # Published labels open the explorer of any other dataset. Here it would draw what the model wrote.
    loading.publish_labels(challenge.dataset)
    ann.force_login(ann.user)
    assert ann.get("/datasets/harbour/labels/bbox.json").status_code == 200
    assert ann.get(f"/submissions/{id}/").status_code == 200
    assert 'href="/datasets/harbour-final/"' in ann.get("/challenges/harbour/").text
    explorer = reverse("explorer", args=[id])
    assert (ann.get(explorer).status_code, staff.get(explorer).status_code) == (403, 200)
    assert ann.get(f"/api/v1/submissions/{id}/estimates").status_code == 403
    assert ann.get(f"/api/v1/submissions/{id}").json()["report"]["curves"] == {}
