"""From file to numbers, beside hotcoco and pycocotools, and the whole `ssdd score` process.

SSDD_DATA=… python benchmarks/scoring.py [bbox] [rbox] [segm]
"""

import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import _scorers
from _scoring_inputs import centre_size_angle, data_path, make_rows

from ssdd_eval import Dataset, load_dataset
from ssdd_eval.export.coco_document import coco_document

DETECTION_TASKS = ("bbox", "rbox", "segm")
PER_IMAGE = (10, 100, 1000)
SECONDS_EACH = 0.7
COLUMNS = {
    "ours": (_scorers.ours, True),
    "hotcoco": (_scorers.hotcoco, True),
    "ours, no intervals": (_scorers.ours, False),
    "hotcoco, no intervals": (_scorers.hotcoco, False),
    "pycocotools, no intervals": (_scorers.pycocotools, False),
}


def write_inputs(dataset: Dataset, task: str, per_image: int, folder: Path) -> int:
    labels = json.loads(coco_document(dataset, dataset.test, task))
    rows = make_rows(dataset, task, per_image)
    (folder / "rows.json").write_text(json.dumps(rows))
    if task == "rbox":  # hotcoco's spelling
        for ship in labels["annotations"]:
            ship["obb"] = centre_size_angle(ship["poly"])
        for row in rows:
            row["obb"] = row.pop("bbox")
        (folder / "obb.json").write_text(json.dumps(rows))
    (folder / "labels.json").write_text(json.dumps(labels))
    return len(rows)


def measure(scorer: Callable, intervals: bool, data: Path, task: str, folder: Path) -> tuple[float, ...]:
    """The median milliseconds, the process's peak MB, and the AP."""
    run, runs = scorer(load_dataset(data), task, folder, intervals), []
    deadline = time.monotonic() + SECONDS_EACH
    while not runs or time.monotonic() < deadline:
        runs.append(run())
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return 1000 * statistics.median(seconds for seconds, _ in runs), peak, runs[0][1]


def in_new_process(*arguments: object) -> tuple[float, ...]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def whole_process(data: Path, task: str, file: Path) -> float:
    command = [Path(sys.executable).with_name("ssdd"), "score", file, "--task", task, "--data", data]
    seconds, cache_bytecode = [], {"PYTHONDONTWRITEBYTECODE": ""}  # as an installed package has it
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=os.environ | cache_bytecode)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def main(folder: Path) -> None:
    data = data_path(folder)
    dataset = load_dataset(data)
    for task in sys.argv[1:] or DETECTION_TASKS:
        for per_image in PER_IMAGE:
            print(f"{task}, {write_inputs(dataset, task, per_image, folder):,} detections")
            own = {}
            for name, (scorer, intervals) in COLUMNS.items():
                ms, peak, ap = in_new_process(scorer, intervals, data, task, folder)
                ratio = ms / own.setdefault(intervals, ms)
                print(f"  {name:26}{ms:9.1f} ms {ratio:7.2f}× ours {peak:5.0f} MB  AP {ap:.9f}", flush=True)
            if per_image == PER_IMAGE[0]:
                ms = 1000 * whole_process(data, task, folder / "rows.json")
                print(f"  {'ssdd score, whole process':26}{ms:9.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
