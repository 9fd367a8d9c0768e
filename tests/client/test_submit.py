"""The Python client against a real site."""

import json
import logging
import pickle
from importlib.util import find_spec

import numpy as np
import pytest
from pycocotools import mask as coco_mask

import ssdd_client
import ssdd_eval
from ssdd_client import client as client_module
from ssdd_eval.datasets import sample_predictions
from ssdd_eval.tasks import TASKS
from tests.needs import need


def test_one_line_gives_the_offline_report_and_a_page(alice, running_site, sample, demo, monkeypatch):
    monkeypatch.setenv("SSDD_URL", running_site.url + "/")
    monkeypatch.setenv("SSDD_TOKEN", running_site.alice)
    entry = ssdd_client.submit(sample, task="bbox", method="MyNet")
    assert entry.report == ssdd_eval.evaluate(sample, demo, "bbox").to_dict()
    assert (entry.status, entry.public, entry.AP) == ("scored", False, entry.report["subsets"]["all"]["AP"])
    assert entry.url == f"{running_site.url}/submissions/{entry.id}/"


def outputs(demo, task, wrap):
    """The sample file, as a model would return it."""
    by_image = {}
    for row in json.loads(sample_predictions(demo, task)):
        found = by_image.setdefault(f"{row['image_id']:06d}.jpg", {})
        found.setdefault("scores", []).append(row["score"])
        if task == "segm":
            found.setdefault("masks", []).append(coco_mask.decode(row["segmentation"]))
        else:
            x, y, width, height = row["bbox"]
            found.setdefault("boxes", []).append([x, y, x + width, y + height])
    return {name: {key: wrap(part) for key, part in found.items()} for name, found in by_image.items()}


def tensor(values):
    need(find_spec("torch"), "PyTorch is not installed")
    import torch

    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


@pytest.mark.parametrize(("task", "wrap"), [("bbox", list), ("bbox", tensor), ("segm", np.array)])
def test_a_models_outputs_score_as_its_file_does(alice, demo, task, wrap):
    expected = ssdd_eval.evaluate(sample_predictions(demo, task), demo, task).subsets
    given = outputs(demo, task, wrap)
    report = ssdd_eval.evaluate(given, demo, task)
    assert report.subsets == expected
    assert alice.submit(given, task, "MyNet").report == report.to_dict()


def test_a_tensor_of_a_type_that_numpy_lacks_is_read(demo):
    boxes, scores = tensor([[8, 16, 32, 64]]).bfloat16(), tensor([0.75]).bfloat16()
    read = ssdd_eval.read_predictions({"000001": {"boxes": boxes, "scores": scores}}, demo, "bbox")
    assert (read.shapes.xywh.tolist(), read.score.tolist()) == ([[8, 16, 24, 48]], [0.75])


def test_probabilities_are_cut_at_the_threshold_before_they_are_uploaded(alice, demo):
    maps = {
        name: np.tile(np.linspace(0, 0.75, width), (height, 1))
        for name, (width, height) in zip(demo.test.names, demo.test.size, strict=True)
    }
    entry = alice.submit(maps, "semantic", "UNet", threshold=np.float64(0.6))
    assert entry.report["subsets"] == ssdd_eval.evaluate(maps, demo, "semantic", threshold=0.6).subsets
    assert (entry.AP, entry.ranking_metric) == (None, "IoU")
    assert f"IoU {entry.report['subsets']['all']['IoU']:.4f}" in repr(entry)


def test_rows_reading_options_and_details_reach_the_site(alice, demo, sample, tmp_path):
    rows = json.loads(sample.read_text())
    numbers = {int(name): number for number, name in enumerate(demo.test.names)}
    for row in rows:
        x, y, width, height = row["bbox"]
        row.update(bbox=[x, y, x + width, y + height], image_id=numbers[row["image_id"]])
    images = [{"id": number, "file_name": f"{name:06d}.jpg"} for name, number in numbers.items()]
    (tmp_path / "ids.json").write_text(json.dumps({"images": images}))
    details = {"authors": ["张三", "Müller"], "fps": np.float32(31.5), "pretrained": False, "tta": None}
    entry = alice.submit(rows, "bbox", "Net", box_format="xyxy", id_map=tmp_path / "ids.json", **details)
    assert entry.report["subsets"] == ssdd_eval.evaluate(sample, demo, "bbox").subsets
    assert {key: entry.details[key] for key in details} == details | {"authors": "张三, Müller"}
    assert alice.edit(entry, fps=np.float32(2)).details["fps"] == 2


def test_a_label_folder_goes_as_it_is_and_its_progress_is_reported(alice, demo, tmp_path):
    folder = TASKS["rbox"].export(demo, tmp_path / "out", "yolo") / "labels/test"
    for file in folder.iterdir():
        file.write_text(file.read_text().replace("\n", " 0.9\n"))
    calls = []
    entry = alice.submit(folder, "rbox", "Labels", progress=lambda *sent: calls.append(sent))
    size = len(ssdd_eval.to_file(folder))
    assert (pytest.approx(1), "held") == (entry.AP, entry.hold)
    assert (calls[0], calls[-1]) == ((0, size), (size, size))


def test_entries_are_listed_published_edited_and_deleted(alice, sample, monkeypatch):
    monkeypatch.setattr(client_module, "PAGE_SIZE", 2)
    entries = [alice.submit(sample, "bbox", name, wait=False) for name in "ABC"]
    assert [entry.method for entry in alice.submissions()] == ["C", "B", "A"]
    entry = alice.wait(entries[0].url)

    def board():
        return [(row["method"], row["metrics"]["AP"]) for row in alice.leaderboard(search="alice")["entries"]]

    assert board() == []
    assert alice.publish(entry).public
    assert alice.edit(entry.id, method="Z").method == "Z"
    assert board() == [("Z", entry.AP)]
    assert not alice.unpublish(entry).public
    assert board() == []
    alice.delete(entry)
    with pytest.raises(ssdd_client.NotFound):
        alice.submission(entry)


def test_a_refusal_has_the_sites_message_and_leaves_no_entry(alice, demo):
    rows = [{"image_id": 2, "bbox": [1, 2, 3, 4], "score": 0.5}]
    with pytest.raises(ssdd_eval.Refusal) as offline:
        ssdd_eval.evaluate(rows, demo, "bbox")
    with pytest.raises(ssdd_client.Refusal) as online:
        alice.submit(rows, "bbox", "MyNet")
    assert str(online.value) == str(offline.value)
    assert alice.submissions() == []


def test_a_model_that_found_nothing_makes_no_entry_and_costs_no_quota(alice, demo):
    remaining = alice.account().quota_remaining
    with pytest.raises(ssdd_client.Refusal, match="no detections"):
        alice.submit({name: {"boxes": [], "scores": []} for name in demo.test.names}, "bbox", "MyNet")
    assert (alice.submissions(), alice.account().quota_remaining) == ([], remaining)


def test_a_bad_detail_is_an_error_but_no_refusal(alice, sample):
    with pytest.raises(ssdd_client.ClientError, match="boxformat"):
        alice.submit(sample, "bbox", "MyNet", boxformat="xyxy")
    with pytest.raises(ssdd_client.ClientError, match="not valid text"):
        alice.submit(sample, "bbox", "Net\udcff")


def test_a_wrong_token_is_named_even_while_a_large_file_is_on_its_way(running_site):
    with pytest.raises(ssdd_client.Unauthorized, match="/accounts/tokens/"):
        ssdd_client.submit(
            b" " * 20 * 2**20, "bbox", "MyNet", url=running_site.url, token="wrong", patience=0
        )


def test_a_spent_quota_says_when_to_come_back(running_site, caplog):
    rows = [{"image_id": 1, "bbox": [10, 20, 30, 40], "score": 0.5}]
    with ssdd_client.Client(running_site.url, running_site.token("bob")) as bob:
        for _ in range(bob.account().quota_remaining):
            bob.submit(rows, "bbox", "MyNet", wait=False)
        with pytest.raises(ssdd_client.QuotaSpent, match="quota of 40") as caught:
            bob.submit(rows, "bbox", "MyNet")
    assert 23 * 3600 < pickle.loads(pickle.dumps(caught.value)).retry_after <= 24 * 3600
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]
