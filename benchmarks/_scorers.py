"""The same work by each scorer: from a file to every subset's metrics under both size standards.

Each returns the seconds taken and the whole split's AP. Loading the labels is not timed.
"""

import contextlib
import io
import json
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import shapely

import ssdd_eval
from ssdd_eval import Dataset
from ssdd_eval.geometry.quads import rotated_corners
from ssdd_eval.protocol import MAX_PER_IMAGE, RESAMPLES
from ssdd_eval.statistics.resamples import times_drawn

Run = Callable[[], tuple[float, float]]


def ours(dataset: Dataset, task: str, folder: Path, intervals: bool) -> Run:
    def run() -> tuple[float, float]:
        times_drawn.cache_clear()  # a worker keeps the resamples, but the peer draws them every time
        start = time.perf_counter()
        report = ssdd_eval.evaluate(folder / "rows.json", dataset, task, bootstrap=RESAMPLES * intervals)
        numbers = report.to_dict()
        return time.perf_counter() - start, numbers["subsets"]["all"]["AP"]

    return run


def hotcoco(dataset: Dataset, task: str, folder: Path, intervals: bool) -> Run:
    import hotcoco

    warnings.simplefilter("ignore")
    labels, subsets = hotcoco.COCO(str(folder / "labels.json")), _image_ids(dataset)
    kind, file = ("obb", "obb.json") if task == "rbox" else (task, "rows.json")

    def run() -> tuple[float, float]:
        start = time.perf_counter()
        rows = labels.loadRes(str(folder / file))
        whole = hotcoco.COCOeval(labels, rows, kind)
        _use_both_size_standards(whole.params, dataset, task)
        whole.evaluate()
        ap = whole.slice_by(subsets)["all"]["AP"]
        seconds = time.perf_counter() - start
        for ids in subsets.values() if intervals else ():
            part = hotcoco.COCOeval(labels, rows, kind)
            part.params.imgIds = ids
            part.evaluate()
            start = time.perf_counter()
            hotcoco.compare(part, part, n_bootstrap=RESAMPLES)
            seconds += (time.perf_counter() - start) / 2  # it resamples two models
        return seconds, ap

    return run


def pycocotools(dataset: Dataset, task: str, folder: Path, intervals: bool) -> Run:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    class RotatedEval(COCOeval):
        def computeIoU(self, image: int, category: int) -> Any:
            rows = sorted(self._dts[image, category], key=lambda row: -row["score"])[:MAX_PER_IMAGE]
            a = _polygons(rotated_corners(np.reshape([row["obb"] for row in rows], (-1, 5))))[:, None]
            b = _polygons([ship["poly"] for ship in self._gts[image, category]])
            shared = shapely.area(shapely.intersection(a, b))
            return shared / (shapely.area(a) + shapely.area(b) - shared)

    with contextlib.redirect_stdout(io.StringIO()):
        labels = COCO(str(folder / "labels.json"))

    def run() -> tuple[float, float]:
        with contextlib.redirect_stdout(io.StringIO()):
            return score()

    def score() -> tuple[float, float]:
        start, aps = time.perf_counter(), []
        rows = json.loads((folder / ("obb.json" if task == "rbox" else "rows.json")).read_bytes())
        results = labels.loadRes(
            [{"bbox": row["obb"][:4], **row} for row in rows] if task == "rbox" else rows
        )
        for ids in _image_ids(dataset).values():
            part = RotatedEval(labels, results, "bbox") if task == "rbox" else COCOeval(labels, results, task)
            part.params.imgIds = ids
            _use_both_size_standards(part.params, dataset, task)
            part.evaluate()
            part.accumulate()
            aps.append(part.eval["precision"][:, :, 0, 0, -1].mean())
        return time.perf_counter() - start, aps[0]

    return run


def _polygons(corners: Any) -> Any:
    return shapely.polygons(np.reshape(corners, (-1, 4, 2)))


def _image_ids(dataset: Dataset) -> dict[str, list[int]]:
    return {name: dataset.test.ids[images].tolist() for name, images in dataset.subsets.items()}


def _use_both_size_standards(params: Any, dataset: Dataset, task: str) -> None:
    ranges = [[0, 1e10]]
    for small, large in ssdd_eval.TASKS[task].size_edges(dataset).values():
        ranges += [[0, small], [small, large], [large, 1e10]]
    params.areaRng = ranges
    params.areaRngLbl = ["all", "small", "medium", "large", "ssdd small", "ssdd medium", "ssdd large"]
