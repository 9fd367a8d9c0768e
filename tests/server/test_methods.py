"""Entries as the methods of a table, and the calls that let a client make one."""

import json

import pytest
from django.contrib.auth.models import AnonymousUser
from django.core.files.uploadedfile import SimpleUploadedFile

from ssdd_eval import TASKS, Reading, evaluate, read_predictions
from ssdd_eval.present.method_table import make_table
from ssdd_eval.present.methods import score_methods
from ssdd_eval.statistics.estimates import Estimate
from ssdd_server.errors import Invalid, NotFound, Unavailable
from ssdd_server.models import Result, StoredEstimate
from ssdd_server.services import entries, estimates, files, methods, reports, workload
from tests.server.fixtures import enter, find_board, score_all
from tests.server.helpers import Api

NOBODY = AnonymousUser()


@pytest.fixture
def files_read(monkeypatch):
    read, stored_file = [], reports.stored_file
    monkeypatch.setattr(
        reports, "stored_file", lambda one: read.append(one.submission_id) or stored_file(one)
    )
    return read


@pytest.mark.parametrize("task", ["bbox", "semantic"])
def test_a_table_of_entries_equals_that_of_their_files_and_reads_none(task, board, alice, demo, files_read):
    board = find_board("demo", task)
    made = [enter(alice, board, seed=seed, method=name, public=seed > 0) for seed, name in enumerate("AAB")]
    data = [files.read_upload(entry) for entry in made]
    local = score_methods({"A": data[:2], "B": data[2]}, demo, task)
    files_read.clear()
    ours, right = (
        make_table(TASKS[task], one, None, "B").to_dict()["rows"][0]["cells"]
        for one in (methods.methods(alice, made), local)
    )
    assert (list(ours), files_read) == (list(right), [])
    for column, cell in right.items():
        for key in ("mean", "sd", "difference", "difference_interval"):
            assert ours[column][key] == pytest.approx(cell[key], abs=1e-6)


def test_a_row_stands_for_its_public_runs_and_hidden_entries_do_not_exist(board, alice, bob):
    first, second, private = (enter(alice, board, seed=seed, public=seed < 2) for seed in range(3))
    namesake = enter(bob, board)
    chosen = methods.chosen_entries(alice, [first.pk, namesake.pk], [private.pk, first.pk])
    assert chosen == [second, first, namesake, private]
    found = [(one.owner, [run.source for run in one.runs]) for one in methods.methods(alice, chosen)]
    assert found == [("alice", [private.pk, second.pk, first.pk]), ("bob", [namesake.pk])]
    for ask in (
        lambda: methods.chosen_entries(bob, [private.pk]),
        lambda: methods.chosen_entries(bob, [], ["\0"]),
        lambda: methods.methods(NOBODY, [private]),
    ):
        with pytest.raises(NotFound, match="no such submission"):
            ask()
    runs = Api().get(f"/api/v1/submissions/{first.pk}/runs").json()["submissions"]
    assert [run["id"] for run in runs] == [second.pk, first.pk]


def test_entries_that_cannot_share_a_table_are_refused(board, alice, monkeypatch):
    runs = [enter(alice, board, seed=seed) for seed in range(2)]
    others = {"different boards": enter(alice, find_board("demo", "rbox"))}
    others["has no score"] = enter(alice, board, scored=False)
    for words, other in others.items():
        with pytest.raises(Invalid, match=words):
            methods.methods(alice, [runs[0], other])
    monkeypatch.setattr(methods, "MAX_ENTRIES", 1)
    with pytest.raises(Invalid, match=r"2 entries.* at most 1"):
        methods.chosen_entries(NOBODY, [runs[0].pk])


def test_another_estimate_is_made_once_from_one_reading(board, alice, demo, sample, files_read):
    address = f"/api/v1/submissions/{enter(alice, board, sample).pk}/estimates"
    files_read.clear()
    first, again = (Api().get(address, {"columns": "all.AP,inshore.APS,offshore.AP75"}).json() for _ in "12")
    assert (first, len(files_read)) == (again, 1)
    ours, right = Estimate.from_dict(first["estimates"]["inshore.APS"]), evaluate(sample, demo)
    assert ours.resampled == pytest.approx(right.estimate("inshore", "APS").resampled, abs=1e-6, nan_ok=True)
    assert tuple(Api().get(address).json()["estimates"]) == TASKS["bbox"].table_columns
    for columns in ("all.F1", "harbour.AP", "AP", "all.AP,", "\0.AP", ",".join(["all.AP"] * 51)):
        assert Api().get(address, {"columns": columns}).status_code == 422


def test_a_request_that_runs_out_of_time_keeps_what_it_made(board, alice, files_read):
    made = [enter(alice, board, seed=seed).evaluation for seed in range(2)]
    files_read.clear()
    estimator = estimates.Estimator(made, [])
    estimator.estimate(made[0], "inshore", "APS")
    estimator.deadline = 0
    with pytest.raises(Unavailable, match="still being computed"):
        estimator.estimate(made[1], "inshore", "APS")
    for evaluation in made:
        estimates.Estimator(made, []).estimate(evaluation, "inshore", "APS")
    assert files_read == [evaluation.submission_id for evaluation in made]


def test_an_entry_that_is_deleted_while_it_is_resampled_leaves_nothing(board, alice, monkeypatch):
    entry, resample = enter(alice, board), workload.resample

    def resample_and_delete(*arguments, **options):
        made = resample(*arguments, **options)
        entries.delete(entry)
        return made

    monkeypatch.setattr(workload, "resample", resample_and_delete)
    assert methods.estimates_of(alice, entry, ["inshore.APS"])
    assert not StoredEstimate.objects.exists()


def test_the_api_gives_the_whole_report_and_the_curves_are_stored_once(board, alice, demo, sample):
    report = Api().get(f"/api/v1/submissions/{enter(alice, board, sample).pk}").json()["report"]
    assert report == evaluate(sample, demo).to_dict()
    assert "curves" not in Result.objects.get().report


def test_an_owner_gets_all_that_is_needed_to_score_an_entry_again(api, board, demo, sample):
    ids = demo.test.ids.tolist()
    data = json.dumps([row | {"image_id": ids.index(row["image_id"])} for row in json.loads(sample)]).encode()
    images = [{"id": at, "file_name": f"{name}.jpg"} for at, name in enumerate(demo.test.names)]
    id_map = SimpleUploadedFile("map.json", json.dumps({"images": images}).encode())
    address = f"/api/v1/submissions/{api.upload(data, id_map=id_map, public=True, gflops=8.7).json()['id']}"
    score_all()
    entry = api.get(address).json()
    file, id_map = (api.get(f"{address}/{name}").getvalue() for name in ("file", "id-map"))
    again = read_predictions(file, demo, "bbox", id_map=id_map, reading=Reading.from_dict(entry["reading"]))
    assert (again.digest, entry["has_id_map"]) == (entry["report"]["predictions"], True)
    public = Api().get(address).json()
    assert (public["file_name"], public["reading"], public["details"]["gflops"]) == (None, None, 8.7)
