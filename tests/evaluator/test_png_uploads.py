"""PNG files are masks for the semantic task, unless they lie beside detections."""

import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from ssdd_eval import Refusal, TooLarge, evaluate, read_predictions, to_file
from ssdd_eval.reading import limits
from tests.evaluator.spellings import SPELLINGS, zipped

ROWS = json.dumps([{"image_id": 1, "score": 0.9, "bbox": [10, 10, 20, 20]}]).encode()
PIXELS = np.zeros((262, 357), np.uint8)  # the size of the demo set's image 000001
PIXELS[10:30, 10:30] = 255
SETTINGS = {"config.json": b'{"score": 0.8}', "log.txt": b"epoch 1 done"}


@pytest.fixture(scope="module")
def png():
    file = io.BytesIO()
    Image.fromarray(PIXELS).save(file, "PNG")
    return file.getvalue()


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        return tmp_path

    return write


@pytest.mark.parametrize("name", ["000001.png", "pred_000001.PNG", "1.png"])
@pytest.mark.parametrize("task", SPELLINGS)
def test_masks_sent_to_a_detection_task_are_pointed_to_semantic(demo, png, folder, task, name):
    files = {name: png, **SETTINGS}
    arrays = {"000001": PIXELS}
    for source in (folder(files), zipped(files), zipped({name: png}), png, arrays, {1: PIXELS.tolist()}):
        with pytest.raises(Refusal, match=r'Submit it to the task semantic \(`task="semantic"`'):
            evaluate(source, demo, task)


def test_masks_beside_a_runs_settings_are_uploaded(demo, png, folder):
    upload = to_file(folder({"000001.png": png, **SETTINGS}), "semantic")
    assert evaluate(upload, demo, "semantic", bootstrap=0).read_as == "PNG masks: 1 image"


@pytest.mark.parametrize(
    "detections",
    [
        {"predictions.json": b"\xef\xbb\xbf" + ROWS},
        {"000001.txt": b"0 0.5 0.5 0.1 0.1 0.9"},
        {"Task2_ship.txt": b"000001 0.9 10 10 30 30"},
    ],
    ids=lambda files: next(iter(files)),
)
def test_images_beside_detections_are_not_uploaded_and_not_unzipped(
    demo, png, folder, monkeypatch, detections
):
    monkeypatch.setattr(limits, "MAX_BYTES", 5000)
    files = detections | {"000001.png": png + bytes(9000)}
    assert zipfile.ZipFile(io.BytesIO(to_file(folder(files)))).namelist() == list(detections)
    assert len(read_predictions(zipped(files), demo, "bbox")) == 1


def test_masks_count_to_the_limit_on_size(demo, png, folder, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 5000)
    files = {"000001.png": png + bytes(9000)}
    for source in (folder(files), zipped(files)):
        with pytest.raises(TooLarge, match="only the masks of the test images"):
            evaluate(source, demo, "semantic")


def test_a_runs_plots_are_not_taken_for_masks(demo, png, folder):
    with pytest.raises(Refusal, match=r"No predictions were found among 'args\.yaml'"):
        evaluate(folder({"F1_curve.png": png, "args.yaml": b"imgsz: 640"}), demo, "segm")


def test_masks_in_another_image_format_are_told_to_be_png(demo, folder):
    with pytest.raises(Refusal, match="save them as PNG"):
        evaluate(folder({"000001.bmp": b"BM"}), demo, "segm")
