"""Exported labels are the dataset's labels."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import ssdd_eval
from ssdd_eval.datasets import load_dataset
from ssdd_eval.export.contour import edge_pixels
from ssdd_eval.geometry import Masks
from ssdd_eval.geometry.raster import fill_with_edge
from ssdd_eval.tasks import TASKS

COCO_KEYS = ["AP", "AP50", "AP75", "APS", "APM", "APL", "AR1", "AR10", "AR100", "ARS", "ARM", "ARL"]


def scored_coco(out, task):
    document = json.loads((out / "annotations/test.json").read_text())
    for number, ship in enumerate(document["annotations"]):
        ship["score"] = 1 / (1 + number)
    return json.dumps(document).encode()


def scored_yolo(out, task):
    for file in (out / "labels/test").iterdir():
        file.write_text(file.read_text().replace("\n", " 0.9\n"))
    return out / "labels/test"


def scored_dota(out, task):
    rows = []
    for file in (out / "test/labelTxt").iterdir():
        for *corners, name, difficult in map(str.split, file.read_text().splitlines()):
            assert (name, difficult) == ("ship", "0")
            rows.append(
                " ".join([file.stem, "0.9", *(corners if task == "rbox" else corners[:2] + corners[4:6])])
            )
    return "\n".join(rows).encode()


def scored_voc(out, task):
    return "\n".join(
        " ".join([name, "0.9", *(corner.text for corner in box)])
        for name in (out / "ImageSets/Main/test.txt").read_text().split()
        for box in ElementTree.parse(out / f"Annotations/{name}.xml").iterfind("object/bndbox")
    ).encode()


SCORED = {"voc": scored_voc, "coco": scored_coco, "yolo": scored_yolo, "dota": scored_dota}
EXPORTS = [
    (name, format) for name, task in TASKS.items() for format in task.export_formats if format in SCORED
]


@pytest.mark.parametrize(("task", "format"), EXPORTS)
@pytest.mark.parametrize("name", ["demo", "ssdd"])
def test_labels_read_back_as_predictions_score_1(request, tmp_path, name, task, format):
    dataset = replace(request.getfixturevalue(name), files=None, load_train=None)  # the test labels alone
    out = TASKS[task].export(dataset, tmp_path / "out", format)
    report = ssdd_eval.evaluate(SCORED[format](out, task), dataset, task, bootstrap=0).to_dict()
    assert report["subsets"]["all"]["AP"] == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("task", ["bbox", "segm"])
def test_pycocotools_on_the_export_gives_our_numbers(ssdd, real_predictions, tmp_path, task):
    file = real_predictions / f"real/json/{task}_ultralytics.json"
    rows = [
        {key: row[key] for key in row if task == "bbox" or key != "bbox"}
        for row in json.loads(file.read_text())
    ]
    labels = COCO(TASKS[task].export(replace(ssdd, files=None), tmp_path, "coco") / "annotations/test.json")
    oracle = COCOeval(labels, labels.loadRes(rows), task)
    oracle.evaluate(), oracle.accumulate(), oracle.summarize()
    ours = ssdd_eval.evaluate(file, ssdd, task, bootstrap=0).to_dict()["subsets"]["all"]
    assert [-1 if ours[key] is None else ours[key] for key in COCO_KEYS] == pytest.approx(
        oracle.stats, abs=1e-9
    )


@pytest.mark.parametrize(
    ("picture", "filled"),
    [
        ("#", "#"),
        ("###", "###"),
        (".#.|#.#", ".#.|#.#"),
        ("#.#|#.#|###", "#.#|#.#|###"),
        ("###|#.#|###", "###|###|###"),
        ("##...#|##...#", "######|##...#"),
    ],
)
def test_a_yolo_polygon_fills_its_mask_but_for_holes_and_gaps(picture, filled):
    def counts(text):
        pixels = np.array([[cell == "#" for cell in row] for row in text.split("|")], dtype=np.uint8)
        return mask.encode(np.asfortranarray(pixels))["counts"], pixels.shape[::-1]

    given, size = counts(picture)
    points = edge_pixels(Masks.from_counts([given], np.array([size])))
    assert len(points) >= 3
    assert fill_with_edge(points.ravel(), *size) == counts(filled)[0]


def test_a_yolo_polygon_is_the_outline_alone():
    square = Masks.from_polygons([[[2, 3, 42, 3, 42, 23, 2, 23]]], np.array([[50, 30]]))
    assert edge_pixels(square).tolist() == [[2, 3], [41, 3], [41, 22], [2, 22]]


def test_an_export_overwrites_nothing_and_leaves_nothing_on_failure(demo, copy, tmp_path):
    with pytest.raises(ssdd_eval.DatasetError, match="not an empty folder"):
        TASKS["bbox"].export(demo, copy, "yolo")
    with pytest.raises(ssdd_eval.DatasetError, match=r"no export format dota\. It has: coco, yolo"):
        TASKS["segm"].export(demo, tmp_path / "out", "dota")
    dataset = load_dataset(copy)
    (copy / dataset.image_paths["000009"]).unlink()
    with pytest.raises(ssdd_eval.DatasetError, match=r"000009\.jpg does not exist"):
        TASKS["bbox"].export(dataset, tmp_path / "out", "coco")
    assert list(tmp_path.iterdir()) == [copy]
