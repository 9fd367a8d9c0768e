"""A table of 5 methods × 3 seeds with its tests, as a whole process, beside pycocotools for the bare means.

SSDD_DATA=… python benchmarks/table.py
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from _scoring_inputs import data_path, make_rows

from ssdd_eval import Dataset, load_dataset
from ssdd_eval.export.coco_document import coco_document

METHODS = 5
# Detections an image, and seeds. Real files have from 2,000 to 23,000 detections on SSDD's 232 images.
CASES = ((10, 3), (100, 3), (10, 30))
REPEATS = 3

# The script that the table replaces. It gives the same columns, with no spread and no test.
PYCOCOTOOLS = """
import contextlib, json, sys
import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

labels, subsets, rows = json.load(sys.stdin)
with contextlib.redirect_stdout(None):
    labels = COCO(labels)

    def columns(file):
        results, stats = labels.loadRes(file), {}
        for subset, ids in subsets.items():
            run = COCOeval(labels, results, "bbox")
            run.params.imgIds = ids
            run.evaluate(), run.accumulate(), run.summarize()
            stats[subset] = run.stats
        return [*stats["all"][:6], stats["inshore"][0], stats["offshore"][0]]

    means = [np.mean([columns(file) for file in files], axis=0).tolist() for files in rows]
print(json.dumps(means))
"""


def write_runs(dataset: Dataset, per_image: int, seeds: int, folder: Path) -> list[list[str]]:
    """Each method's files. Every run moves the boxes and the scores, and later methods move them less."""
    rows, random = make_rows(dataset, "bbox", per_image), np.random.default_rng(0)
    boxes, scores = (np.array([row[key] for row in rows]) for key in ("bbox", "score"))
    files = [[str(folder / f"{method}-{seed}.json") for seed in range(seeds)] for method in range(METHODS)]
    for method, own in enumerate(files):
        for file in own:
            moved = boxes + random.normal(0, 1 - 0.1 * method, boxes.shape) * (1, 1, 0, 0)
            rescored = scores * random.uniform(0.8, 1, len(rows))
            parts = zip(rows, moved.round(3).tolist(), rescored.round(5).tolist(), strict=True)
            Path(file).write_text(
                json.dumps([{**row, "bbox": box, "score": score} for row, box, score in parts])
            )
    return files


def timed(command: list, given: str = "") -> tuple[float, float, str]:
    """The seconds on the clock and on the processor, and the output."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # as an installed package has it
    start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, input=given, check=True, capture_output=True, text=True, env=environment)
    return (
        time.perf_counter() - start,
        sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used,
        done.stdout,
    )


def main(folder: Path) -> None:
    data = data_path(folder)
    dataset, labels = load_dataset(data), folder / "labels.json"
    labels.write_bytes(coco_document(dataset, dataset.test, "bbox"))
    subsets = {
        name: dataset.test.ids[dataset.subsets[name]].tolist() for name in ("all", "inshore", "offshore")
    }

    for per_image, seeds in CASES:
        files = write_runs(dataset, per_image, seeds, folder)
        rows = [f"Net {method}={','.join(own)}" for method, own in enumerate(files)]
        command = [Path(sys.executable).with_name("ssdd"), "table", *rows, "--task", "bbox", "--data", data]
        ours = [timed([*command, "--against", "Net 0", "--json"]) for _ in range(REPEATS)]
        clock, processor = (statistics.median(run[index] for run in ours) for index in (0, 1))
        peer = timed([sys.executable, "-c", PYCOCOTOOLS], json.dumps([str(labels), subsets, files]))

        means = [[cell["mean"] for cell in row["cells"].values()] for row in json.loads(ours[0][2])["rows"]]
        gap = np.nanmax(np.abs(np.array(means, float) - json.loads(peer[2])))
        print(f"{METHODS} methods × {seeds} seeds, {per_image * len(dataset.test.names):,} detections a file")
        print(f"  ssdd table, with tests   {clock:6.2f} s  ({processor:6.2f} s of processor time)")
        print(f"  pycocotools, means only  {peer[0]:6.2f} s  ({peer[1]:6.2f} s of processor time)")
        print(
            f"  {peer[0] / clock:.1f}× ({peer[1] / processor:.1f}×). The means differ by {gap:.0e}.",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
