"""The form and an entry's page, for a model."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ssdd_eval import load_dataset
from ssdd_server.jobs import executor
from ssdd_server.models import ModelRun, Submission
from ssdd_server.services import entries, model_runs, model_status, teams
from tests.models import graphs
from tests.needs import need
from tests.server.challenges import make_challenge
from tests.server.fixtures import score_all
from tests.web.pages import parse, read


@pytest.fixture(autouse=True)
def sandbox(settings):
    need(model_status.why_no_models() is None, "this machine cannot run models")
    settings.SSDD_MODEL_CORES = 1


def upload(client, data, name="net.onnx", dataset="demo", **fields):
    fields = {"task": "bbox", "method": "Net", "file": SimpleUploadedFile(name, data), **fields}
    return client.post(f"/submit/?dataset={dataset}", fields)


def test_from_the_queue_to_a_verified_entry_and_its_offer(client, owner, board):
    def progress(page):
        text = read(owner, page).one(id="progress-text").text
        assert owner.get(page + "status/").json()["text"] == text
        return text

    model = graphs.bright_spots()
    page = upload(owner, model, public="on", gflops="777").url
    broken = upload(owner, graphs.unknown_layout()).url
    assert "20 of 20 submissions left in these 24 hours, and 1 of 3 models" in read(owner, "/submit/").text
    assert "is next" in progress(page) and "behind 1 other." in progress(broken)
    last = ModelRun.objects.filter(pk=ModelRun.objects.latest("pk").pk)
    last.update(status="running", images=40, images_done=10)
    assert (
        "10 of 40 images" in progress(broken)
        and read(owner, broken).one("progress").attrs["value"] == "0.250"
    )
    last.update(status="queued")

    while executor.run_next(model_runs.MODELS):
        pass
    score_all()
    failure = read(owner, broken)
    assert "could not be run" in failure.one(role="alert").text and "logits" in failure.one(role="alert").text
    result, entry = read(client, page), Submission.objects.get(public=True)
    assert result.all(cls="verified") and "does not prove" in result.one(id="measured").text
    assert float(result.all(cls="measured")[-1].text.split()[0]) == pytest.approx(
        entry.cost["milliseconds"], abs=0.05
    )
    assert "777 GFLOPs self-reported" in result.text and "777" not in result.one(id="measured").text
    headings = read(client, "/table/", row=entry.pk).one(id="paper-table").one("thead").text
    assert "StatedGFLOPs" in headings and "MeasuredGFLOPs" in headings

    def downloaded(visitor):
        answer = visitor.get(page + "model/")
        return answer.status_code == 200 and answer.getvalue() == model

    assert downloaded(owner) and not downloaded(client) and "net.onnx" not in result.text
    for offered in ("yes", "yes", "no", "no"):
        owner.post(page + "model/offer/", {"offered": offered})
        assert downloaded(client) == bool(read(client, page).one(id="model").all("a")) == (offered == "yes")
    entries.hold_all(Submission.objects.filter(pk=entry.pk))
    assert not read(owner, page).all(cls="verified") and not read(owner, page).all(id="measured")


def test_a_challenge_of_models_and_a_site_that_takes_none(owner, alice, board, demo_path, settings):
    teams.join(alice, make_challenge(load_dataset(demo_path, "harbour"), accepts="models"))
    form = read(owner, "/submit/", dataset="harbour")
    assert form.one("label", **{"for": "id_file"}).text == "ONNX model" and "512.0 MB" in form.text
    assert not form.all(name="id_map") and "sample" not in form.text
    assert "The test images are secret" in read(owner, "/challenges/harbour/").text
    assert "takes no prediction files" in parse(upload(owner, b"[]", "a.json", "harbour"), 422).text

    settings.SSDD_MODEL_QUOTA = 0
    assert "turned them off" in read(owner, "/submit/", dataset="harbour").one(id="why-not").text
    assert "turned them off" in read(owner, "/challenges/harbour/").one(cls="notice").text
    form = read(owner, "/submit/", dataset="demo")
    assert form.one("label", **{"for": "id_file"}).text == "Prediction file"
    assert "turned them off" in form.one(id="models").text
