import json
from dataclasses import replace

import pytest
from django.core.management import call_command

from ssdd_baselines import cfar, references
from ssdd_baselines.results import SHIPPED
from ssdd_eval import evaluate
from ssdd_eval.datasets import sample_predictions
from ssdd_server.models import Submission
from ssdd_server.services import entries, loading
from ssdd_server.signals import dataset_ready
from tests.server.fixtures import make_user, score_all
from tests.server.processes import Site


def serve(source):
    dataset_ready.send(sender=None, dataset=loading.load(source))
    score_all()


def listed_references():
    return sorted(Submission.objects.listed().filter(reference=True).values_list("board__task", "method"))


def test_the_demo_gets_cfar_on_every_board_once(store, demo, monkeypatch):
    serve(demo)
    monkeypatch.setattr(cfar, "predict", None)  # a second start must not run it
    serve(demo)
    assert listed_references() == [("bbox", "CFAR"), ("rbox", "CFAR"), ("segm", "CFAR")]
    for entry in Submission.objects.all():
        assert entry.evaluation.result.report["subsets"]["offshore"]["AP50"] > 0.5


def test_ssdd_gets_the_shipped_entries_once_scored_by_the_server(store, ssdd):
    serve(ssdd)
    serve(ssdd)
    shipped = {
        (task, json.loads(details.read_bytes())["method"]): details.with_name(f"{task}.json")
        for details in SHIPPED.glob("*/details.json")
        for task in ssdd.tasks
        if details.with_name(f"{task}.json").exists()
    }
    assert ("bbox", "CFAR") in shipped
    assert listed_references() == sorted(shipped)
    for entry in Submission.objects.all():
        report = evaluate(shipped[entry.board.task, entry.method], ssdd, entry.board.task, bootstrap=0)
        assert report.subsets["all"]["AP"] == entry.evaluation.AP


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
    assert second["nano"].evaluation.AP != first["nano"].evaluation.AP
    assert start(nano=1)["nano"].evaluation.AP == first["nano"].evaluation.AP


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


@pytest.mark.django_db(transaction=True)
def test_an_upgrade_enters_nothing_twice_and_nothing_that_was_deleted(start):
    first = start(cfar=0, nano=1)
    entries.delete(first["nano"])
    Submission.objects.update(idempotency_key="cfar on ssdd/bbox")  # as the first release wrote it
    call_command("migrate", "ssdd", "0001", verbosity=0)
    call_command("migrate", verbosity=0)
    upgraded = start(newcomer=2)
    assert (set(upgraded), Submission.objects.count()) == ({"cfar", "newcomer"}, 2)
    assert upgraded["cfar"] == first["cfar"]


def test_a_dataset_without_pixels_gets_no_entry(store, demo):
    serve(replace(demo, files=None))
    assert not Submission.objects.exists()


def test_submit_goes_through_the_public_api(command, demo_path, monkeypatch):
    with Site(SSDD_DATA=demo_path) as site:
        monkeypatch.setenv("SSDD_TOKEN", site.token("alice"))
        command("submit", "--data", demo_path, "--url", site.url, "--public", "--method", "Mine")
        entries = site.board()["entries"]
    assert {(entry["method"], entry["reference"]) for entry in entries} == {("CFAR", True), ("Mine", False)}
