"""Running models: our share of the time, `ssdd run` beside `yolo val`, and how steady scaled times are.

ULTRALYTICS_PYTHON=/path/to/its/own/venv/bin/python python benchmarks/models.py [share] [val] [steady]

The models are the shipped ones, those in SSDD_TEST_MODELS, and with the peer a full YOLO11n at 640.
The images are SSDD_DATA's, or else the demo's. EVERY=8 takes each eighth, except beside `yolo val`.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from _scoring_inputs import data_path

from ssdd_baselines import shipped_models
from ssdd_eval import TASKS, load_dataset
from ssdd_eval.running import Cost, decode_image, why_unavailable

HELPERS = Path(__file__).absolute().with_name("models")
PEER_PYTHON = (name := os.environ.get("ULTRALYTICS_PYTHON")) and Path(name).absolute()
RUNS = 10
# It uses the vector units and overflows the caches, as another model would.
LOAD = """
import numpy as np
a, b = np.ones((300, 300), np.float32), np.ones(30_000_000, np.float32)
while True:
    a @ a, b.sum()
"""


def models(yolo11n: Path | None) -> dict[str, tuple[bytes, str]]:
    found = {"yolo11n": (yolo11n.read_bytes(), "bbox")} if yolo11n else {}
    if folder := os.environ.get("SSDD_TEST_MODELS"):
        for case in json.loads(Path(folder, "cases.json").read_text()):
            found[case["file"]] = Path(folder, case["file"]).read_bytes(), case["task"]
    return found | {
        "nano": (shipped_models.model_bytes("nano"), "bbox"),
        "second-look-nano": (shipped_models.model_bytes("second-look-nano"), "segm"),
    }


def our_share(chosen: dict[str, tuple[bytes, str]], images: list) -> None:
    print("| Model | M parameters | GFLOPs | Scaled ms | onnxruntime, ms | Our code adds | Yardstick, ms |")
    for name, (data, task) in chosen.items():
        model, found, inside = Model(data, task), [], 0.0
        for pixels in images:
            found.append(model.run(pixels))
            inside += model.runtime_seconds
        cost, added = Cost.of(found), sum(each.seconds for each in found) / inside - 1
        yardstick = statistics.median(each.yardstick_seconds for each in found)
        print(
            f"| {name} | {cost.parameters:.3f} | {cost.gflops:.3f} | {cost.milliseconds:.1f} "
            f"| {1000 * inside / len(images):.1f} | {added:.1%} | {1000 * yardstick:.1f} |"
        )


@contextmanager
def busy_cores() -> Iterator[None]:
    command, env = [sys.executable, "-c", LOAD], os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    others = [subprocess.Popen(command, env=env) for _ in range(2 * os.process_cpu_count())]
    try:
        yield
    finally:
        for process in others:
            process.kill()
            process.wait()


def steadiness(name: str, data: bytes, task: str, images: list) -> None:
    def runs() -> list[float]:
        fresh = (Model(data, task) for _ in range(RUNS))
        return [Cost.of([model.run(pixels) for pixels in images]).milliseconds for model in fresh]

    idle = runs()
    with busy_cores():
        loaded = runs()
    for state, times in (("idle", idle), ("loaded", loaded), ("both", idle + loaded)):
        low, high = min(times), max(times)
        print(f"{name}, {state}: {low:.1f} to {high:.1f} scaled ms, {high / low - 1:.1%} apart")


def beside_yolo_val(file: Path, data: Path, folder: Path) -> None:
    """Each is a whole command, from its start to its scores. The best of two runs counts."""
    labels, out = TASKS["bbox"].export(load_dataset(data), folder / "data", "yolo"), folder / "out.json"
    ssdd = [sys.executable, "-c", "from ssdd_client.cli import main; raise SystemExit(main())"]
    given = ["--task", "bbox", "--data", data]
    val = f"model={file}", f"data={labels / 'data.yaml'}", "split=test", "device=cpu", "plots=False"
    commands = {
        "ssdd run and score": [[*ssdd, "run", file, "--out", out, *given], [*ssdd, "score", out, *given]],
        "yolo val": [[PEER_PYTHON.with_name("yolo"), "val", *val, f"project={folder}"]],
    }
    best = dict.fromkeys(commands, float("inf"))
    for name, steps in [*commands.items()] * 2:
        start = time.perf_counter()
        for step in steps:
            subprocess.run(step, check=True, capture_output=True)
        best[name] = min(best[name], time.perf_counter() - start)
    ours, theirs = best.values()
    print(*(f"{name}: {seconds:.1f} s;" for name, seconds in best.items()), f"ratio {ours / theirs:.2f}")


def main(parts: list[str], folder: Path) -> None:
    data = data_path(folder).absolute()
    dataset = load_dataset(data)
    names = dataset.test.names[:: int(os.environ.get("EVERY", 1))]
    images = [decode_image(dataset.read_image(name), name) for name in names]
    yolo11n = PEER_PYTHON and folder / "yolo11n.onnx"
    if yolo11n:
        os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(folder)}
        subprocess.run([PEER_PYTHON, HELPERS / "yolo11n.py", yolo11n], check=True, capture_output=True)
        print(f"PyTorch counts for yolo11n: {yolo11n.with_suffix('.counts').read_text()}")
    chosen = models(yolo11n)
    if "share" in parts:
        our_share(chosen, images)
    if "val" in parts and yolo11n:
        beside_yolo_val(yolo11n, data, folder)
    if "steady" in parts:
        name = next(iter(chosen))
        steadiness(name, *chosen[name], images[:: max(len(images) // 58, 1)])


if __name__ == "__main__":
    if reason := why_unavailable():
        print(reason)
    else:
        from ssdd_eval.running.model import Model

        with tempfile.TemporaryDirectory() as scratch:
            main(sys.argv[1:] or ["share", "val", "steady"], Path(scratch))
