import io
import json
import sys

import numpy as np
import pytest
import torch
from msgspec.structs import replace
from PIL import Image
from pycocotools import mask as coco_mask
from pytest import approx

from ssdd_baselines.boxes import suppress
from ssdd_baselines.config import Config
from ssdd_baselines.description import describe
from ssdd_baselines.detector import Detector
from ssdd_baselines.files import SHIPPED, SHIPPED_WEIGHTS, shipped_weights
from ssdd_baselines.pixels import decode, files_of_test_split
from ssdd_baselines.results import OUTPUT_TASKS, predict
from ssdd_baselines.weights import load_weights
from ssdd_eval import SSDDError, evaluate
from tests.baselines.tiny import CPU

WEIGHTS = shipped_weights("nano")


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


@pytest.mark.parametrize(
    "folder", sorted(file.parent for file in SHIPPED.glob("*/*.safetensors")), ids=lambda folder: folder.name
)
def test_shipped_weights_reproduce_their_entry(ssdd, folder):
    """On every eighth image, row by row. The next test takes one detector through the whole split."""
    details = json.loads((folder / "details.json").read_text())
    detector = Detector(*load_weights(folder / "weights.safetensors"), CPU, details["tta"])
    assert details.items() >= detector.details.items()
    assert {file.stem for file in folder.glob("*.json")} == {*detector.tasks, "config", "details"}
    pictures = [file.picture() for file in files_of_test_split(ssdd)[:: 32 if details["tta"] else 8]]
    for task, rows in predict(detector, pictures).items():
        ids = {picture.id for picture in pictures}
        shipped = [row for row in json.loads((folder / f"{task}.json").read_text()) if row["image_id"] in ids]
        fresh, shipped = ([row for row in each if row["score"] > 0.2] for each in (rows, shipped))
        assert len(fresh) == len(shipped) >= len(pictures)
        for new, old in zip(fresh, shipped, strict=True):
            assert new["score"] == approx(old["score"], abs=0.001)
            if task == "segm":
                assert coco_mask.iou([new["segmentation"]], [old["segmentation"]], [0]) > 0.97
            else:
                assert new["bbox"] == approx(old["bbox"], abs=1)  # an edge may round the other way


def test_predict_reproduces_the_default_detectors_scores(command, ssdd, ssdd_path, tmp_path):
    assert "232 images" in command("predict", "--data", ssdd_path, "--out", tmp_path)
    for task in OUTPUT_TASKS:
        shipped = ap(WEIGHTS.with_name(f"{task}.json"), ssdd, task)
        assert ap(tmp_path / f"{task}.json", ssdd, task) == approx(shipped, abs=0.002)


def test_without_its_second_look_nano_is_the_papers_detector(one_ship):
    """The paper's entry also stands for weights that release 0.1 wrote."""
    paper = Detector(*load_weights(SHIPPED / "nano/weights.safetensors"), CPU)
    first_stage = Detector(*load_weights(WEIGHTS), CPU, boxes_only=True)
    assert first_stage(one_ship) == paper(one_ship)
    assert first_stage.details == paper.details
    assert "the nano size, not the paper's" in paper.details["description"]


@pytest.mark.parametrize("size", SHIPPED_WEIGHTS)
def test_an_empty_sea_of_any_brightness_is_no_huge_ship(size):
    detector = Detector(*load_weights(shipped_weights(size)), CPU, boxes_only=True)
    random = np.random.default_rng(0)
    for mean in (0, 1, 4, 15, 40, 80):
        sea = random.gamma(8, mean / 8, (352, 512)).clip(0, 255).astype(np.uint8)
        huge = [row for row in detector(sea)["bbox"] if max(row["bbox"][2:]) > 90]
        assert max((row["score"] for row in huge), default=0) < 0.05


def test_the_shipped_weights_are_small():
    assert sum(file.stat().st_size for file in SHIPPED.glob("*/*.safetensors")) < 15e6


def test_test_time_augmentation_is_declared():
    details = describe(Config(), parameters=1, tta=True)
    assert details["tta"]
    assert "test-time augmentation" in details["description"]


@pytest.mark.parametrize(("tta", "long_side"), [(False, None), (True, None), (False, 320)])
def test_shapes_come_back_in_the_images_own_pixels(one_ship, tta, long_side):
    network, config = load_weights(WEIGHTS)
    found = Detector(network, replace(config, long_side=long_side), CPU, tta)(one_ship)
    [box], [rotated], [mask] = ([row for row in rows if row["score"] > 0.3] for rows in found.values())
    corners = np.reshape(rotated["bbox"], (4, 2))
    for x, y, width, height in (
        box["bbox"],
        [*corners.min(0), *np.ptp(corners, axis=0)],
        coco_mask.toBbox(mask["segmentation"]),
    ):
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
        (b"P5 7000 7000 255 ", "Save it as a TIFF"),
        (b"P5 70000 70000 255 ", "Save it as a TIFF"),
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
