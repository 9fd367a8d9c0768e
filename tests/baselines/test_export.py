import json
import os

import numpy as np
import pytest
from msgspec.structs import replace
from pycocotools import mask as coco_mask
from pytest import approx
from torch.utils.flop_counter import FlopCounterMode

from ssdd_baselines.cli import main
from ssdd_baselines.detector import Detector
from ssdd_baselines.files import SHIPPED, WEIGHTS_FILE, shipped_weights
from ssdd_baselines.pixels import images_of_test_split
from ssdd_baselines.shipped_models import NAMES, model_bytes
from ssdd_baselines.weights import load_weights, save_weights
from ssdd_eval import evaluate
from tests.baselines.tiny import CPU

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

from ssdd_eval.running.model import Model

WEIGHTS = shipped_weights("nano")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    file = tmp_path_factory.mktemp("onnx") / "model.onnx"
    assert main(["export", "--out", str(file)]) == 0
    assert list(file.parent.iterdir()) == [file]
    assert str(WEIGHTS.parents[2]).encode() not in file.read_bytes()
    return file


@pytest.fixture(scope="module")
def model(file):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    names = [output.name for output in session.get_outputs()]
    return lambda pixels: dict(zip(names, session.run(None, {"image": pixels[None, None]}), strict=True))


def test_onnxruntime_scores_as_pytorch_does_on_each_task(model, ssdd):
    results = {"bbox": [], "rbox": [], "segm": []}
    for picture in images_of_test_split(ssdd):
        found = model(picture.pixels)
        boxes = np.hstack([found["boxes"][:, :2], found["boxes"][:, 2:] - found["boxes"][:, :2]])
        masks = [coco_mask.encode(np.asfortranarray(mask, np.uint8)) for mask in found["masks"]]
        for task, key, shapes, scores in (
            ("bbox", "bbox", boxes.tolist(), found["scores"]),
            ("rbox", "bbox", found["rotated_boxes"].tolist(), found["rotated_scores"]),
            ("segm", "segmentation", masks, found["mask_scores"]),
        ):
            rows = zip(shapes, scores.tolist(), strict=True)
            results[task] += [{"image_id": picture.id, key: shape, "score": score} for shape, score in rows]
    for task, rows in results.items():
        ours, pytorch = (
            evaluate(source, ssdd, task, bootstrap=0).subsets["all"]["AP"]
            for source in (rows, WEIGHTS.with_name(f"{task}.json"))
        )
        assert ours == approx(pytorch, abs=0.002)


@pytest.mark.parametrize("shape", [(1, 1), (32, 32), (7, 301), (97, 64), (700, 1030)])
@pytest.mark.parametrize("ships", [False, True])
def test_the_file_takes_any_size_with_or_without_ships(model, shape, ships):
    pixels = np.zeros(shape, np.uint8)
    pixels[10:20, 4:28] = 250 * ships
    found, expected = model(pixels), Detector(*load_weights(WEIGHTS), CPU).find(pixels)
    assert found["masks"].shape == (len(expected), *shape)
    assert found["boxes"] == approx(np.reshape([ship.box for ship in expected], (-1, 4)), abs=0.01)
    assert found["rotated_boxes"] == approx(
        np.reshape([ship.corners for ship in expected], (-1, 8)), abs=0.05
    )
    assert expected or not (ships and min(shape) >= 64)


@pytest.mark.parametrize("task", ["bbox", "rbox", "segm"])
def test_the_shipped_graph_is_that_of_a_fresh_export(file, demo, task):
    """If not, write the graphs again: python -m ssdd_baselines.exporting"""
    pixels = next(images_of_test_split(demo)).pixels
    fresh, shipped = (
        Model(data, task).run(pixels) for data in (file.read_bytes(), model_bytes("second-look-nano"))
    )
    assert shipped.scores and shipped.scores == approx(fresh.scores, abs=1e-4)
    assert np.array(shipped.boxes) == approx(np.array(fresh.boxes), abs=0.01)
    assert (shipped.masks, shipped.flops, shipped.parameters) == (fresh.masks, fresh.flops, fresh.parameters)


@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_model_finds_and_costs_what_its_detector_does_in_pytorch(name, demo):
    tta = json.loads((SHIPPED / name / "details.json").read_text())["tta"]
    detector = Detector(*load_weights(SHIPPED / name / WEIGHTS_FILE), CPU, tta)
    pixels = next(images_of_test_split(demo)).pixels[:200, :260]
    with FlopCounterMode(display=False) as counter:
        ships = sorted(detector.find(pixels), key=lambda ship: -ship.scores["bbox"])
    found = Model(model_bytes(name), "bbox").run(pixels)
    assert found.scores[0] == approx(ships[0].scores["bbox"], abs=0.01)
    assert found.boxes[0] == approx(ships[0].box, abs=1 if tta else 0.01)
    assert found.flops == approx(counter.get_total_flops(), rel=0.03)
    assert found.parameters == approx(sum(each.numel() for each in detector.network.parameters()), rel=0.03)


def test_what_cannot_be_exported_is_refused(command, tmp_path):
    network, config = load_weights(WEIGHTS)
    save_weights(file := tmp_path / "weights.safetensors", network, replace(config, scale_iou_in_nms=True))
    assert "Scale IoU" in command("export", "--weights", file, "--out", tmp_path / "model.onnx", status=1)
    assert "weights themselves" in command("export", "--weights", tmp_path, "--out", file, status=1)
    assert list(tmp_path.iterdir()) == [file]
