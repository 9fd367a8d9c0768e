import json
from dataclasses import replace
from importlib import import_module

import pytest
from django.apps import apps

from ssdd_baselines import cfar
from ssdd_baselines.files import SHIPPED
from ssdd_eval import TASKS, evaluate
from ssdd_eval.datasets import sample_predictions
from ssdd_server.models import ModelRun, ReferenceDetector, Submission
from ssdd_server.sandbox.process import why_unavailable
from ssdd_server.services import entries, loading, model_runs, reference_models, references
from tests.models import graphs
from tests.needs import need
from tests.server.fixtures import make_user, run_models, score_all
from tests.server.helpers import Api, uploads


def serve(source):
    references.enter_all(loading.load(source))
    score_all()


def listed_references():
    return sorted(Submission.objects.listed().filter(reference=True).values_list("board__task", "method"))


def test_the_demo_gets_cfar_on_every_board_once(store, demo, monkeypatch):
    serve(demo)
    monkeypatch.setattr(cfar, "predict", None)  # a second start must not run it
    serve(demo)
    assert listed_references() == [(task, "CFAR") for task in sorted(TASKS)]
    for entry in Submission.objects.all():
        offshore = entry.evaluation.result.report["subsets"]["offshore"]
        assert offshore["Dice" if entry.board.task == "semantic" else "AP50"] > 0.5


def test_ssdd_gets_the_shipped_entries_once_scored_by_the_server(store, ssdd):
    serve(ssdd)
    serve(ssdd)
    shipped = {
        (task.name, json.loads(details.read_bytes())["method"]): details.with_name(f"{task.label_kind}.json")
        for details in SHIPPED.glob("*/details.json")
        for task in TASKS.values()
        if details.with_name(f"{task.label_kind}.json").exists()
    }
    assert {("bbox", "CFAR"), ("semantic", "CFAR")} <= shipped.keys()
    assert listed_references() == sorted(shipped)
    for entry in Submission.objects.all():
        report = evaluate(shipped[entry.board.task, entry.method], ssdd, entry.board.task, bootstrap=0)
        assert report.subsets["all"][entry.board.ranking_metric.key] == entry.evaluation.ranking_value


@pytest.fixture
def start(store, demo, tmp_path, monkeypatch):
    """Starts a site of a release that ships these detectors, each given by the seed of its boxes."""
    monkeypatch.setattr(references, "SHIPPED", tmp_path)

    def start(category=1, **seeds):
        for name, seed in seeds.items():
            (folder := tmp_path / name).mkdir(exist_ok=True)
            rows = [
                row | {"category_id": category} for row in json.loads(sample_predictions(demo, "bbox", seed))
            ]
            (folder / "bbox.json").write_text(json.dumps(rows))
            (folder / "details.json").write_text(json.dumps({"method": name}))
        serve(replace(demo, name="ssdd", files=None))
        return {entry.method: entry for entry in Submission.objects.select_related("evaluation")}

    return start


def test_new_predictions_take_the_place_of_the_older_entry(start):
    first = start(cfar=0, nano=1)
    second = start(cfar=0, nano=2, newcomer=3, category=0)
    assert listed_references() == [("bbox", "cfar"), ("bbox", "nano"), ("bbox", "newcomer")]
    assert (second["cfar"], Submission.objects.count()) == (first["cfar"], 3)
    assert second["nano"].evaluation.ranking_value != first["nano"].evaluation.ranking_value
    assert start(nano=1)["nano"].evaluation.ranking_value == first["nano"].evaluation.ranking_value


def test_what_staff_deleted_or_hid_stays_so_until_they_bring_it_back(start, client):
    first = start(deleted=0, hidden=1, rejected=2)
    entries.delete(first["deleted"])
    entries.update(first["hidden"], {"public": False})
    entries.review(first["rejected"], release=False, note="Not on this site")
    assert set(start()) == {"hidden", "rejected"}
    later = start(deleted=3, hidden=4, rejected=5)
    assert (set(later), listed_references()) == ({"hidden", "rejected"}, [])
    assert later["rejected"].review_note == "Not on this site"

    client.force_login(make_user("root", is_staff=True, is_superuser=True))
    rows = client.get(address := "/admin/ssdd/referencedetector/").context["cl"].queryset
    client.post(address, {"action": "enter_again", "_selected_action": [row.pk for row in rows]})
    start()
    assert (listed_references(), Submission.objects.count()) == ([("bbox", "deleted")], 3)


def test_an_upgrade_enters_nothing_twice_and_nothing_that_was_deleted(start):
    first = start(cfar=0, nano=1)
    entries.delete(first["nano"])
    Submission.objects.update(idempotency_key="cfar on ssdd/bbox")  # as the first release wrote it
    ReferenceDetector.objects.all().delete()
    import_module("ssdd_server.migrations.0002_moves_and_references").note_reference_detectors(apps, None)
    upgraded = start(newcomer=2)
    assert (set(upgraded), Submission.objects.count()) == ({"cfar", "newcomer"}, 2)
    assert upgraded["cfar"] == first["cfar"]


def test_a_dataset_without_pixels_gets_no_entry(store, demo):
    serve(replace(demo, files=None))
    assert not Submission.objects.exists()


def test_a_reference_becomes_verified_by_being_run_and_never_leaves_its_board(
    store, demo, tmp_path, monkeypatch, django_capture_on_commit_callbacks
):
    need(why_unavailable() is None, "this machine cannot run models")
    (folder := tmp_path / "nano").mkdir()
    (folder / "bbox.json").write_bytes(sample_predictions(demo, "bbox"))
    (folder / "details.json").write_text(json.dumps({"method": "Nano"}))
    monkeypatch.setattr(references, "SHIPPED", tmp_path)
    monkeypatch.setattr(reference_models, "model_bytes", lambda _: graphs.bright_spots())
    monkeypatch.setattr(reference_models, "digest_of", reference_models.digest_of.__wrapped__)
    monkeypatch.setattr(model_runs, "REFERENCE_NICENESS", 0)

    def start():
        serve(replace(demo, name="ssdd"))
        reference_models.queue_missing()
        [row] = Api().get("/api/v1/leaderboards/ssdd/bbox").json()["entries"]
        return row

    shipped = start()
    assert not shipped["verified"] and start() == shipped and ModelRun.objects.count() == 1
    with django_capture_on_commit_callbacks(execute=True):
        assert run_models()
    assert Submission.objects.listed().get().pk == shipped["id"]
    run = start()
    assert run["verified"] and run["id"] == shipped["id"] and run["ranking_value"] != shipped["ranking_value"]
    assert start() == run and not run_models() and len(uploads(store)) == 2

    monkeypatch.setattr(reference_models, "model_bytes", lambda _: graphs.gives_nan())  # the next release
    reference_models.queue_missing()
    renewed = start()
    assert run_models() and ModelRun.objects.get().status == "failed"
    assert start() == renewed and renewed["ranking_value"] == shipped["ranking_value"]
    assert not renewed["verified"]
