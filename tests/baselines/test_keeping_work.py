"""The commands lose nothing that a user has, and write what other tools can check."""

import json
import shutil

import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from pytest import approx

from ssdd_baselines.files import SHIPPED
from ssdd_client.cli import main as ssdd_command
from ssdd_eval import evaluate
from tests.baselines.tiny import OPTIONS


def pycocotools_ap(data, predictions, task, folder):
    assert not ssdd_command(["export", f"--data={data}", "--format=coco", f"--task={task}", str(folder)])
    labels = COCO(folder / "annotations/test.json")
    scorer = COCOeval(labels, labels.loadRes(str(predictions)), task)
    scorer.evaluate(), scorer.accumulate(), scorer.summarize()
    return scorer.stats[0]


@pytest.mark.parametrize("name", ["weights.safetensors", "config.json", "log.csv", "curves.svg"])
def test_training_leaves_results_without_a_checkpoint_alone(command, demo_path, tmp_path, name):
    shutil.copy(SHIPPED / "nano" / name, tmp_path)
    printed = command("train", "--data", demo_path, "--out", tmp_path, "--steps=1", *OPTIONS, status=1)
    assert name in printed
    assert "Choose another folder" in printed
    assert (tmp_path / name).read_bytes() == (SHIPPED / "nano" / name).read_bytes()


@pytest.mark.parametrize("task", ["bbox", "segm"])
def test_pycocotools_scores_predictions_against_exported_labels(command, demo, demo_path, tmp_path, task):
    command("predict", "--cfar", "--data", demo_path, "--out", tmp_path)
    ours = evaluate(tmp_path / f"{task}.json", demo, task, bootstrap=0).subsets["all"]["AP"]
    assert ours > 0.1
    assert pycocotools_ap(demo_path, tmp_path / f"{task}.json", task, tmp_path / "coco") == approx(ours)


def test_the_shipped_predictions_have_the_exported_category():
    files = [file for task in ("bbox", "rbox", "segm") for file in SHIPPED.glob(f"*/{task}.json")]
    assert {row["category_id"] for file in files for row in json.loads(file.read_text())} == {1}


def test_bad_images_are_named_and_the_others_results_are_kept(command, demo, tmp_path):
    image = demo.read_image(demo.test.names[0])
    for name, data in {"a.jpg": image, "cut.jpg": image[:900], "empty.png": b"", "z.jpg": image}.items():
        (tmp_path / name).write_bytes(data)
    printed = command("predict", tmp_path, "--out", tmp_path / "out", status=1)
    assert "cut.jpg" in printed
    assert "empty.png" in printed
    assert "2 of 4 images" in printed
    rows = json.loads((tmp_path / "out/bbox.json").read_text())
    assert {row["image_id"] for row in rows} == {"a.jpg", "z.jpg"}

    assert "empty.png" in command("predict", tmp_path / "empty.png", "--out", tmp_path / "out", status=1)
    assert json.loads((tmp_path / "out/bbox.json").read_text()) == rows


def test_results_of_two_detectors_are_not_mixed(command, tmp_path):
    Image.effect_noise((64, 64), 50).save(image := tmp_path / "sea.png")
    command("predict", image, "--out", tmp_path / "out", "--cfar")
    command("predict", image, "--out", tmp_path / "out", "--boxes-only")
    assert {file.name for file in (tmp_path / "out").iterdir()} == {"bbox.json", "details.json"}


def test_a_users_own_file_is_not_taken_for_an_earlier_result(command, tmp_path):
    Image.effect_noise((64, 64), 50).save(image := tmp_path / "sea.png")
    (tmp_path / "ships.geojson").write_text("mine")
    command("predict", image, "--out", tmp_path, "--cfar")
    assert (tmp_path / "ships.geojson").read_text() == "mine"
