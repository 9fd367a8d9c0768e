import io
import pickle
import zipfile

import msgspec
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from ssdd_eval import Refusal, SSDDError
from ssdd_eval.running import Found, files, looks_like_model, run_model
from ssdd_eval.running.model import Model
from tests.models import graphs
from tests.models.graphs import ONE_BOX, build, constant, ultralytics

BLANK = np.zeros((8, 12), np.uint8)
BOX = {"boxes": [[1.0, 2, 3, 4]], "scores": [0.5]}
YOLO_INPUT = "float[1, 3, 64, 64] images"


def zipped(name):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, b"x")
    return file.getvalue()


def yolo(table=None, task="detect", **metadata):
    table = np.zeros((1, 5, 9)) if table is None else table
    return constant({"output0": table}, YOLO_INPUT, ultralytics(task) | metadata)


CASES = {
    "PyTorch checkpoint": (zipped("best/data.pkl"), "bbox"),
    "another pickle": (pickle.dumps({}), "bbox"),
    "zip archive": (zipped("model.onnx"), "bbox"),
    "it is JSON": (b'[{"score": 1}]', "bbox"),
    "it is empty": (b"", "bbox"),
    "not an ONNX model. Export": (b"hello", "bbox"),
    "cut off": (graphs.bright_spots()[:500], "bbox"),
    r"another file \('model.onnx.data'\).*external_data=False": (graphs.external_weights(), "bbox"),
    "not standard ONNX: 'com.example.FindShips'": (graphs.unknown_operator(), "bbox"),
    "not standard ONNX: 'Wish'": (build(f"{ONE_BOX} scores = Wish(image)"), "bbox"),
    "cannot load the model: .*Sqrt": (build(f"{ONE_BOX} scores = Sqrt(image)"), "bbox"),
    "failed on an image of 12×8 pixels: .*Reshape": (
        build(f"{ONE_BOX} x = Cast <to = 1> (image) scores = Reshape(x, one)", weights={"one": [1]}),
        "bbox",
    ),
    r"'input' float32 \[1, 3, 224, 224\].*'logits' float32 \[1, 1000\]": (graphs.unknown_layout(), "bbox"),
    "one input.*'sizes' int64": (constant(BOX, f"{graphs.GREY}, int64[2] sizes"), "bbox"),
    "must be uint8": (constant(BOX, "int32[1, 1, H, W] image"), "bbox"),
    "1 or 3 channels": (constant(BOX, "float[1, 4, H, W] image"), "bbox"),
    "both be fixed": (constant(BOX, "float[1, 3, 64, W] image"), "bbox"),
    "limit of 64,000,000 pixels": (constant(BOX, "float[999, 3, 640, 640] image"), "bbox"),
    "first axis": (constant(BOX, "float[2, 3, 8, 8] image"), "bbox"),
    "'scores' holds NaN": (graphs.gives_nan(), "bbox"),
    "'boxes' holds NaN": (constant(BOX | {"boxes": [[1, 2, np.inf, 4]]}), "bbox"),
    "'masks' holds NaN": (constant(BOX | {"masks": np.full((1, 8, 12), np.nan)}), "segm"),
    "'output0' holds NaN": (yolo(np.full((1, 5, 9), np.nan)), "bbox"),
    "holds logits": (constant(BOX | {"masks": -np.ones((1, 8, 12))}), "segm"),
    "not probabilities": (constant({"masks": -np.ones((1, 8, 12))}), "semantic"),
    "as large as the input: ": (constant(BOX | {"masks": np.ones((1, 28, 28))}), "segm"),
    "Without scores": (constant({"masks": np.ones((5, 8, 12))}), "semantic"),
    "a row for each score": (constant({"boxes": np.ones((4, 3)), "scores": np.ones(3)}), "bbox"),
    "several classes": (constant({"boxes": np.ones((2, 4)), "scores": np.ones(2), "labels": [1, 2]}), "bbox"),
    "gives boxes, of 4 numbers": (constant(BOX), "rbox"),
    "need the outputs masks and scores": (constant(BOX), "segm"),
    "gives no masks.*Its task is bbox": (yolo(), "segm"),
    "for 'pose'": (yolo(task="pose"), "bbox"),
    "RTDETRDecoder": (yolo(head="RTDETRDecoder"), "bbox"),
    "metadata is damaged": (yolo(names="import os"), "bbox"),
    "not those of an Ultralytics detect": (yolo(np.zeros((1, 9, 9))), "bbox"),
    "prototypes": (yolo(task="segment"), "segm"),
    "limit is 1,000,000": (
        build(f"{ONE_BOX} scores = Expand(one, many)", weights={"one": 1.0, "many": [1_000_001]}),
        "bbox",
    ),
}


@pytest.mark.parametrize("cause", CASES)
def test_a_refusal_names_the_cause(cause):
    with pytest.raises(Refusal, match=cause):
        Model(*CASES[cause]).run(BLANK)


@pytest.mark.parametrize("place", ["constant", "branch", "sparse", "function", "training"])
def test_weights_in_another_file_are_found_anywhere(place, tmp_path):
    (file := tmp_path / "secret").write_bytes(b"1234")
    graphs.point_outside(tensor := numpy_helper.from_array(np.ones(1, np.float32), "outside"), file)
    model = onnx.ModelProto.FromString(constant(BOX))
    node = helper.make_node("Constant", [], ["taken"], value=tensor)
    inner = helper.make_graph([], "inner", [], [], [tensor])
    match place:
        case "constant":
            model.graph.node.append(node)
        case "branch":
            model.graph.node.append(helper.make_node("If", ["x"], ["y"], then_branch=inner))
        case "sparse":
            model.graph.sparse_initializer.add(indices=tensor)
        case "function":
            model.functions.add(name="f", node=[node])
        case "training":
            model.training_info.add(algorithm=inner)
    with pytest.raises(Refusal, match="another file"):
        Model(model.SerializeToString(), "bbox")


def test_a_damaged_model_runs_or_is_refused():
    random, refused = np.random.default_rng(0), 0
    for whole in [yolo(np.ones((1, 5, 2))), graphs.bright_spots()] * 40:
        data = bytearray(whole)
        data[random.integers(len(data))] = random.integers(256)
        try:
            Model(bytes(data), "bbox").run(BLANK)
        except Refusal:
            refused += 1
    assert 20 < refused < 80


def test_a_model_that_finds_nothing_is_refused(demo):
    with pytest.raises(Refusal, match="found nothing"):
        run_model(constant({"boxes": np.zeros((0, 4)), "scores": np.zeros(0)}), demo)


def test_a_model_is_known_by_its_name_or_its_first_bytes():
    assert looks_like_model("upload", graphs.bright_spots()[:64]) and looks_like_model("A.ONNX", b"PK")
    assert not any(looks_like_model("upload", head) for head in (b"", b"[{", b"PK\3\4", b"000001 0.9"))


def test_without_the_extra_the_message_says_what_to_install(demo, monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda name: None)
    with pytest.raises(SSDDError, match=r"pip install .*\[models\]"):
        run_model(graphs.bright_spots(), demo)


@pytest.mark.parametrize(
    "changes",
    [
        {"width": 13},
        {"scores": [float("nan")]},
        {"scores": [0.5, 0.5]},
        {"boxes": [[1.0, 2.0]]},
        {"boxes": [], "masks": ["0"]},
        {"scores": [0.5] * 101, "boxes": [[1.0] * 4] * 101},
        {"yardstick_seconds": 0.0},
        {"flops": -1.0},
    ],
    ids=lambda changes: ",".join(changes),
)
def test_results_from_another_process_are_checked(changes):
    found = Model(constant(BOX), "bbox").run(BLANK)
    assert Found.from_bytes(found.to_bytes(), 12, 8) == found
    with pytest.raises(Refusal, match="damaged"):
        Found.from_bytes(msgspec.structs.replace(found, **changes).to_bytes(), 12, 8)
