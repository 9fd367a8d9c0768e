import errno
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ssdd_eval import TASKS, evaluate
from ssdd_server.models import Evaluation, LooseFile, Submission, Usage
from ssdd_server.services import tokens
from ssdd_server.storage import DurableStorage
from tests.server.fixtures import score_all
from tests.server.helpers import Api, board_rows, uploads

pytestmark = pytest.mark.usefixtures("board")


def assert_nothing_kept(store):
    assert not any(model.objects.exists() for model in (Submission, Evaluation, LooseFile))
    assert not Usage.objects.filter(accepted=True).exists()
    assert uploads(store) == []


@pytest.mark.parametrize("task", TASKS)
def test_an_upload_gets_the_evaluators_report_and_a_row_on_its_board(api, demo, task):
    data = TASKS[task].sample(demo)
    response = api.upload(data, task=task, public="true")
    accepted = response.json()
    assert (response.status_code, accepted["status"], accepted["report"]) == (202, "queued", None)
    assert accepted["url"] == f"http://testserver/submissions/{accepted['id']}/"

    score_all()
    expected = evaluate(data, demo, task).to_dict()
    scored = api.get(f"/api/v1/submissions/{accepted['id']}").json()
    assert scored["status"] == "scored"
    assert scored["report"] == expected
    assert json.dumps(scored["report"]["subsets"]) == json.dumps(expected["subsets"])  # in the same order
    for subset, metrics in expected["subsets"].items():
        [row] = board_rows(task, subset=subset)
        assert (row["id"], row["metrics"]) == (accepted["id"], metrics)


def test_the_original_bytes_are_kept(api, sample, store):
    id = api.upload(sample).json()["id"]
    assert (store / "uploads" / id).read_bytes() == sample
    assert not LooseFile.objects.exists()


def test_the_worker_reads_with_the_uploads_options_and_id_map(api, demo, sample):
    names = dict(zip(demo.test.ids.tolist(), demo.test.names, strict=True))
    number = {name: index for index, name in enumerate(demo.test.names)}
    rows = [
        {
            "image_id": number[names.get(row["image_id"], row["image_id"])],
            "score": row["score"],
            "bbox": [x, y, x + w, y + h],
        }
        for row in json.loads(sample)
        for x, y, w, h in [row["bbox"]]
    ]
    id_map = {"images": [{"id": index, "file_name": f"{name}.jpg"} for name, index in number.items()]}
    upload = SimpleUploadedFile("map.json", json.dumps(id_map).encode())
    id = api.upload(json.dumps(rows).encode(), box_format="xyxy", id_map=upload).json()["id"]
    score_all()
    expected = evaluate(sample, demo, bootstrap=0).to_dict()["subsets"]["all"]["AP"]
    assert api.get(f"/api/v1/submissions/{id}").json()["AP"] == pytest.approx(expected)


def test_a_key_gives_the_same_submission_again_even_with_the_quota_spent(api, sample, settings, store):
    settings.SSDD_DAILY_QUOTA = 1
    first, again = api.upload(sample, key="run-1"), api.upload(sample, key="run-1")
    assert (again.status_code, again.json()["id"]) == (202, first.json()["id"])
    assert uploads(store) == [first.json()["id"]]


@pytest.mark.parametrize("change", [{"data": b"[]"}, {"task": "rbox"}, {"box_format": "xyxy"}])
def test_a_key_is_not_for_another_upload(api, sample, change):
    first = api.upload(sample, key="run-1").json()["id"]
    other = api.upload(**{"data": sample, "key": "run-1"} | change)
    assert (other.status_code, f"belongs to submission {first}" in other.json()["detail"]) == (422, True)


def test_an_unknown_address_or_method_is_answered_in_json(api):
    missing, wrong = api.post("/api/v1/submissions/"), api.put("/api/v1/submissions")
    assert missing.json() == {"detail": "Not Found: POST /api/v1/submissions/. See /api/v1/docs."}
    assert (wrong.status_code, wrong.json()["detail"][:18]) == (405, "Method Not Allowed")


def test_keys_belong_to_their_user(api, bob, sample):
    theirs = Api(tokens.create(bob, "test")).upload(sample, key="run-1")
    assert api.upload(sample, key="run-1").json()["id"] != theirs.json()["id"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "holds no detections"),
        (b'[{"image_id": 1, "bbox": [1, 1', "JSON"),
        (b'[{"image_id": 777777, "bbox": [1, 1, 5, 5], "score": 0.5}]', "777777"),
        (b'[{"image_id": 1, "bbox": [NaN, 1, 5, 5], "score": 0.5}]', "NaN"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(api, store, data, cause):
    response = api.upload(data)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert_nothing_kept(store)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"method": "  "}, "method: This field is required"),
        ({"method": "x" * 101}, "at most 100"),
        ({"method": "a\0b"}, "method: Null"),
        ({"authors": "a\x1bb"}, "authors: Control"),
        ({"code_url": "javascript:alert(1)"}, "code_url: Enter a valid URL"),
        ({"paper_url": "ftp://example.org/paper"}, "paper_url: Enter a valid URL"),
        ({"fps": "nan"}, "fps: Enter a number"),
        ({"parameters": "-1"}, "parameters: Ensure"),
        ({"task": "keypoints"}, "task: Input should be one of bbox"),
        ({"dataset": "hrsid"}, "demo/bbox"),
        ({"box_format": "yxyx"}, "xyxy"),
        ({"box-format": "xyxy"}, "Unknown fields: box-format"),
        ({"key": "k" * 201}, "at most 200"),
    ],
)
def test_a_bad_field_is_named(api, sample, store, fields, cause):
    response = api.upload(sample, **fields)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert_nothing_kept(store)


def test_a_write_that_fails_halfway_leaves_nothing(api, sample, store, monkeypatch):
    save = DurableStorage.save

    def fill_up(*arguments):
        save(*arguments)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(DurableStorage, "save", fill_up)
    response = api.upload(sample)
    assert (response.status_code, response["Retry-After"]) == (503, "60")
    assert "disk is full" in response.json()["detail"]
    assert_nothing_kept(store)
