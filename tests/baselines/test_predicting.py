import io
import json
import sys

import numpy as np
import pytest
import torch
from msgspec.structs import replace
from PIL import Image
from pytest import approx

from ssdd_baselines.config import Config
from ssdd_baselines.description import describe
from ssdd_baselines.detector import Detector, load_weights
from ssdd_baselines.pixels import decode
from ssdd_baselines.results import SHIPPED
from ssdd_baselines.suppression import suppress
from ssdd_eval import SSDDError, evaluate
from tests.baselines.tiny import CPU

WEIGHTS = SHIPPED / "nano/weights.safetensors"


def ap(file, dataset, task="bbox"):
    return evaluate(file, dataset, task, bootstrap=0).subsets["all"]["AP"]


def saved(image, kind):
    image.save(file := io.BytesIO(), kind)
    return file.getvalue()


@pytest.fixture
def one_ship():
    pixels = np.random.default_rng(0).rayleigh(15, (150, 210))
    y, x = np.indices(pixels.shape) + 0.5
    pixels[((x - 60) / 20) ** 2 + ((y - 100) / 7) ** 2 < 1] = 250
    return pixels.astype(np.uint8)


def test_the_shipped_weights_reproduce_the_shipped_predictions(command, ssdd, ssdd_path, tmp_path):
    assert "232 images" in command("predict", "--data", ssdd_path, "--out", tmp_path)
    assert ap(tmp_path / "bbox.json", ssdd) == approx(ap(SHIPPED / "nano/bbox.json", ssdd), abs=0.002)


def test_the_shipped_entry_describes_the_shipped_weights():
    details = json.loads((SHIPPED / "nano/details.json").read_text())
    assert details.items() >= Detector(*load_weights(WEIGHTS), CPU).details.items()
    assert "the nano size, not the paper's" in details["description"]
    assert WEIGHTS.stat().st_size < 8e6


def test_test_time_augmentation_is_declared():
    details = describe(Config(), parameters=1, tta=True)
    assert details["tta"]
    assert "test-time augmentation" in details["description"]


@pytest.mark.parametrize(("tta", "long_side"), [(False, None), (True, None), (False, 320)])
def test_boxes_come_back_in_the_images_own_pixels(one_ship, tta, long_side):
    network, config = load_weights(WEIGHTS)
    rows = Detector(network, replace(config, long_side=long_side), CPU, tta)(one_ship)["bbox"]
    [ship] = [row for row in rows if row["score"] > 0.4]
    x, y, width, height = ship["bbox"]
    assert [x, y, x + width, y + height] == approx([40, 93, 80, 107], abs=3.5)


def test_suppression_keeps_one_voted_box_for_each_ship():
    boxes = torch.tensor([[0.0, 0, 10, 10], [1, 0, 11, 10], [30, 0, 40, 10]])
    view = boxes, torch.tensor([0.8, 0.4, 0.6])
    kept, scores = suppress([view], Config(), most=100)
    assert kept.flatten().tolist() == approx([0.2, 0, 10.2, 10, 30, 0, 40, 10])
    assert scores.tolist() == approx([0.8, 0.6])
    assert suppress([view], Config(vote_iou=None), most=1)[0].tolist() == [[0, 0, 10, 10]]
    assert suppress([view, (boxes[:1], torch.tensor([0.6]))], Config(), 100)[1].tolist() == approx([0.7, 0.3])


def test_scale_iou_in_nms_spares_a_close_neighbour():
    view = torch.tensor([[0.0, 0, 10, 10], [3, 0, 13, 10]]), torch.tensor([0.8, 0.7])
    assert [
        len(suppress([view], Config(nms_iou=0.5, scale_iou_in_nms=on), 100)[0]) for on in (False, True)
    ] == [1, 2]


@pytest.mark.parametrize("detector", [[], ["--cfar"]])
def test_predict_takes_any_folder_and_draws(command, one_ship, tmp_path, detector):
    (tmp_path / "bay").mkdir()
    Image.fromarray(one_ship).save(tmp_path / "bay/Ship 1.PNG")
    Image.fromarray(one_ship).convert("RGBA").save(tmp_path / "colour.tif")
    Image.new("L", (1, 1)).save(tmp_path / "speck.jpg")
    (tmp_path / "._colour.tif").write_text("a Mac's notes")
    for _ in range(2):  # the second time, its own drawings are in the folder
        printed = command("predict", tmp_path, "--out", tmp_path / "out", "--draw", *detector)
        assert "in 3 images" in printed
        assert "FPS on " in printed
    rows = [row for row in json.loads((tmp_path / "out/bbox.json").read_text()) if row["score"] > 0.4]
    assert [row["image_id"] for row in rows] == ["bay/Ship 1.PNG", "colour.tif"]
    assert rows[0]["bbox"] == rows[1]["bbox"]
    assert np.ptp(np.array(Image.open(tmp_path / "out/drawn/bay/Ship 1.PNG.png")), axis=2).any()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "cannot be read as an image"),
        (saved(Image.effect_noise((64, 64), 50), "JPEG")[:900], "cannot be read as an image"),
        (saved(Image.new("I;16", (8, 8)), "PNG"), "more than 8 bits"),
        (saved(Image.new("F", (8, 8)), "TIFF"), "more than 8 bits"),
        (b"P5 7000 7000 255 ", "Cut it into tiles"),
        (b"P5 70000 70000 255 ", "Cut it into tiles"),
    ],
    ids=["empty", "cut short", "16-bit", "float", "large", "huge"],
)
def test_an_unusable_image_is_refused_by_name(data, message):
    with pytest.raises(SSDDError, match=f"^scene.png .*{message}"):
        decode(data, "scene.png")


def test_a_wrong_folder_or_weights_file_is_named(command, demo_path, tmp_path):
    (tmp_path / "yolo.pt").write_bytes(b"PK not safetensors")
    assert "holds no image" in command("predict", tmp_path, "--out", tmp_path, status=1)
    for weights in (tmp_path / "yolo.pt", tmp_path):
        printed = command("predict", demo_path, "--out", tmp_path, "--weights", weights, status=1)
        assert "cannot be read as safetensors" in printed


def test_without_the_extra_the_command_says_what_to_install(command, monkeypatch, demo_path, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "ssdd_baselines.detector")
    assert "pip install '.[baselines]'" in command("predict", demo_path, "--out", tmp_path, status=1)
