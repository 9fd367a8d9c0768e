import doctest
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ssdd_eval
from ssdd_client.cli import main
from ssdd_eval.export.download import write_download
from ssdd_eval.running import local
from tests.models import graphs

PAGE = (Path(__file__).parents[2] / "docs/models.md").read_text(encoding="utf-8")
RUN = ["run", "model.onnx", "--task", "bbox", "--data", "Official-SSDD-OPEN", "--out"]


@pytest.fixture(autouse=True)
def folder(tmp_path, demo_path, monkeypatch):
    (tmp_path / "model.onnx").write_bytes(graphs.bright_spots())
    (tmp_path / "Official-SSDD-OPEN").symlink_to(demo_path)
    monkeypatch.chdir(tmp_path)


def test_the_first_examples_of_the_docs_run(capsys):
    for line in re.search(r"```sh\n(.*?)\n```", PAGE, re.S)[1].splitlines():
        assert main(line.split()[1:]) == 0
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], {})
    printed = capsys.readouterr().out
    assert re.search(r"M parameters, 0.01 GFLOPs, [\d.]+ ms", printed) and "<Report bbox" in printed


def test_the_docstrings_examples_run(demo):
    results = doctest.testmod(
        local, extraglobs={"ssdd_eval": ssdd_eval, "demo": demo}, optionflags=doctest.ELLIPSIS
    )
    assert results.attempted and not results.failed


def test_the_file_is_the_same_on_any_number_of_cores(capsys):
    for cores in "13":
        assert main([*RUN, f"new/{cores}.json", "--cores", cores, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["cost"]["parameters"] == 30 / 1e6
    assert Path("new/1.json").read_bytes() == Path("new/3.json").read_bytes()


def test_a_refused_model_writes_nothing_and_the_model_is_never_overwritten(capsys):
    Path("model.onnx").write_bytes(graphs.gives_nan())
    assert main([*RUN, "out.json"]) == 2 and "NaN" in capsys.readouterr().err
    assert main([*RUN, "model.onnx"]) == 1
    assert not Path("out.json").exists() and Path("model.onnx").read_bytes() == graphs.gives_nan()


def test_the_runtime_is_imported_late_with_no_telemetry_and_nothing_is_opened_after_the_warm_up():
    code = """
import os, sys
import numpy as np
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
from ssdd_eval import Refusal, running
assert not {"onnx", "onnxruntime"} & set(sys.modules)
events = []
sys.addaudithook(lambda event, arguments: event in ("import", "open") and events.append(
    (arguments[0], os.environ.get("ORT_DISABLE_TELEMETRY"))))
from ssdd_eval.running.model import Model, warm_up
assert {setting for name, setting in events if name == "onnxruntime"} == {"1"}
models = [(open(name, "rb").read(), name.partition(".")[0]) for name in sys.argv[1:]]
warm_up()
events.clear()
for data, task in models:
    try:
        pixels = running.lookup.disturb(np.ones((9, 9, 3), np.uint8), 1, running.lookup.Trial(0, 0))
        Model(data, task).run(pixels)
    except Refusal:
        assert task == "semantic"
assert not events, events
"""
    inputs, yolo = "float[1, 3, 64, 64] images", graphs.ultralytics
    table = [[[30.0] * 2] * 6]
    models = {
        "bbox.onnx": graphs.bright_spots(),
        "rbox.onnx": graphs.constant({"a": table}, inputs, yolo("obb")),
        "segm.onnx": graphs.constant({"a": table, "b": [[[[1.0] * 16] * 16]]}, inputs, yolo("segment")),
        "semantic.onnx": graphs.unknown_layout(),
    }
    for name, data in models.items():
        Path(name).write_bytes(data)
    done = subprocess.run([sys.executable, "-c", code, *models], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_download_without_test_images_is_tried_on_its_validation_images(demo, capsys):
    with Path("secret.zip").open("wb") as file:
        write_download(demo, file, test_images=False)
    given = ["--task", "bbox", "--data", "secret.zip"]
    assert main(["run", "model.onnx", "--out", "found.json", *given]) == 1
    assert "--split val" in capsys.readouterr().err
    assert main(["run", "model.onnx", "--out", "found.json", *given, "--split", "val"]) == 0
    capsys.readouterr()
    assert main(["score", "found.json", *given, "--split", "val", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["subsets"]["all"]["AP50"] > 0
