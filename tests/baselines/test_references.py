from dataclasses import replace

from ssdd_baselines import cfar
from ssdd_baselines.results import SHIPPED
from ssdd_eval import evaluate
from ssdd_server.models import Submission
from ssdd_server.services import loading
from ssdd_server.signals import dataset_ready
from tests.server.fixtures import score_all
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
    nano = "Small-ship YOLOX (nano)"
    assert listed_references() == [("bbox", "CFAR"), ("bbox", nano), ("rbox", "CFAR"), ("segm", "CFAR")]
    report = Submission.objects.get(method=nano).evaluation.result.report
    assert report["subsets"]["all"]["AP"] == evaluate(SHIPPED / "nano/bbox.json", ssdd).subsets["all"]["AP"]


def test_a_dataset_without_pixels_gets_no_entry(store, demo):
    serve(replace(demo, files=None))
    assert not Submission.objects.exists()


def test_submit_goes_through_the_public_api(command, demo_path, monkeypatch):
    with Site(SSDD_DATA=demo_path) as site:
        monkeypatch.setenv("SSDD_TOKEN", site.token("alice"))
        command("submit", "--data", demo_path, "--url", site.url, "--public", "--method", "Mine")
        entries = site.board()["entries"]
    assert {(entry["method"], entry["reference"]) for entry in entries} == {("CFAR", True), ("Mine", False)}
