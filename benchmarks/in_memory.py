"""From a model's arrays to numbers, without intervals: boxes beside hotcoco, and masks beside torchmetrics.

SSDD_DATA=… python benchmarks/in_memory.py [bbox] [segm]

We give every subset under both size standards, and check the input. The others give the whole split.
torchmetrics needs torchvision for this.
"""

import json
import statistics
import sys
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from _scoring_inputs import data_path, make_rows
from pycocotools import mask as coco_mask

import ssdd_eval
from ssdd_eval.export.coco_document import coco_document

SECONDS_EACH = 2
Run = Callable[[], float]  # returns the AP


def model_outputs(dataset: ssdd_eval.Dataset, task: str, per_image: int) -> dict[int, dict[str, np.ndarray]]:
    """By image id: scores, with boxes as corners or with masks as booleans."""
    by_image: dict[int, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for row in make_rows(dataset, task, per_image):
        parts = by_image[row["image_id"]]
        parts["scores"].append(row["score"])
        if "segmentation" in row:
            parts["masks"].append(coco_mask.decode(row["segmentation"]).astype(bool))
        else:
            x, y, width, height = row["bbox"]
            parts["boxes"].append([x, y, x + width, y + height])
    return {
        image: {key: np.array(values, order="C") for key, values in parts.items()}
        for image, parts in by_image.items()
    }


def ours(source: object, dataset: ssdd_eval.Dataset, task: str) -> Run:
    return lambda: ssdd_eval.evaluate(source, dataset, task, bootstrap=0).subsets["all"]["AP"]


def hotcoco(array: np.ndarray, dataset: ssdd_eval.Dataset) -> Run:
    import hotcoco

    labels = hotcoco.COCO(json.loads(coco_document(dataset, dataset.test, "bbox")))

    def run() -> float:
        evaluation = hotcoco.COCOeval(labels, labels.loadRes(array), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        return float(np.mean(evaluation.eval["precision"][:, :, 0, 0, -1]))

    return run


def torchmetrics(outputs: dict, dataset: ssdd_eval.Dataset) -> Run:
    import torch
    from torchmetrics.detection import MeanAveragePrecision

    def tensors(masks: np.ndarray, **more: np.ndarray) -> dict:
        arrays = {"masks": masks, "labels": np.zeros(len(masks), int), **more}
        return {key: torch.from_numpy(array) for key, array in arrays.items()}

    ships, targets = dataset.labels("segm"), []
    for rows, (width, height) in zip(
        ships.rows_by_image(len(outputs)), dataset.test.size.tolist(), strict=True
    ):
        runs = [{"size": [height, width], "counts": ships.shapes.counts[row]} for row in rows]
        targets.append(tensors(np.array([coco_mask.decode(mask) for mask in runs], bool)))
    predictions = [tensors(**parts) for parts in outputs.values()]

    def run() -> float:
        metric = MeanAveragePrecision(iou_type="segm")
        metric.update(predictions, targets)
        return float(metric.compute()["map"])

    return run


def show(runs: dict[str, Run]) -> None:
    """The first is what the others are compared with."""
    first = None
    for name, run in runs.items():
        times, deadline = [], time.monotonic() + SECONDS_EACH
        while len(times) < 3 or time.monotonic() < deadline:
            start, cpu_start = time.perf_counter(), time.process_time()
            ap = run()
            times.append((time.perf_counter() - start, time.process_time() - cpu_start))
        ms, cpu_ms = (1000 * statistics.median(column) for column in zip(*times, strict=True))
        first = first or ms
        print(
            f"  {name:30}{ms:8.1f} ms {ms / first:6.2f}× ours {cpu_ms:8.1f} ms of CPU  AP {ap:.6f}",
            flush=True,
        )


def main(dataset: ssdd_eval.Dataset, tasks: list[str]) -> None:
    if "bbox" in tasks:
        rows, outputs = make_rows(dataset, "bbox", 100), model_outputs(dataset, "bbox", 100)
        array = np.array([[row["image_id"], *row["bbox"], row["score"], 1] for row in rows])
        print(f"{len(array):,} boxes")
        show(
            {
                "ours, arrays for each image": ours(outputs, dataset, "bbox"),
                "ours, one array": ours(array, dataset, "bbox"),
                "hotcoco, one array": hotcoco(array, dataset),
            }
        )
    if "segm" in tasks:
        outputs = model_outputs(dataset, "segm", 20)
        print(f"20 masks on each of {len(outputs)} images, as booleans")
        show({"ours": ours(outputs, dataset, "segm"), "torchmetrics": torchmetrics(outputs, dataset)})


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        main(ssdd_eval.load_dataset(data_path(Path(scratch))), sys.argv[1:] or ["bbox", "segm"])
