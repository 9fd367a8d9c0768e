"""Crowd regions, stated areas and other caps, from a COCO file to every number, against pycocotools."""

import json
import os
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from ssdd_eval import TASKS, SSDDError, evaluate, load_dataset
from ssdd_eval.datasets import dump_snapshot, load_snapshot
from ssdd_eval.datasets.parts import cut
from ssdd_eval.geometry.rle import run_lengths
from ssdd_eval.present.overlays import ImageToDraw, drawing_for
from ssdd_eval.report import Comparison
from ssdd_eval.scoring.pixel_report import labelled_pixels
from tests.evaluator import oracle
from tests.evaluator.generated import DETECTION_TASKS, _shape, generate, rle_of
from tests.evaluator.test_intervals import RESAMPLES, literal_bootstrap

SEEDS = range(int(os.environ.get("SSDD_TEST_SEEDS", 10)) * 2 // 5)
CAPS = (300, 100, 3, 105, 1, 12)


def crowded(seed, task, folder, cap=None):
    """Some ships become crowd regions or get one as a twin, large regions are added, and areas shrink."""
    case, rng = generate(seed, task), np.random.default_rng(seed)
    names = dict(zip(case.dataset.test.ids.tolist(), case.dataset.test.names, strict=True))
    images = [image | {"file_name": names[image["id"]]} for image in oracle.images_of(case.dataset)]
    labels = []
    for image in images:
        own = [ship for ship in case.ships if ship["image_id"] == image["id"]]
        crowds = [ship for ship in own if rng.random() < 0.3]
        for _ in range(rng.integers(3)):
            box = (*rng.integers(0, 60, 2), *rng.integers(20, 120, 2), 0)
            crowds.append({"image_id": image["id"], "area": 1.0, **_shape(task, box)})
        own = [ship | {"area": ship["area"] * rng.choice([1, 1, 0.6])} for ship in own if rng.random() < 0.85]
        own += [_as_crowd(crowd, image, rng) for crowd in crowds]
        labels += [own[at] for at in rng.permutation(len(own))]
    (folder / "test.json").write_text(json.dumps({"images": images, "annotations": labels}))
    subsets = {
        name: np.array(case.dataset.test.names)[case.dataset.subsets[name]] for name in ("some", "rest")
    }
    dataset = load_dataset(folder, "crowded", subsets=subsets, max_detections=cap or CAPS[seed % len(CAPS)])
    return replace(case, dataset=load_snapshot(dump_snapshot(dataset)), ships=labels)


def _as_crowd(label, image, rng):
    """COCO's own crowd regions are uncompressed run lengths. Other tools compress them, or give polygons."""
    if "segmentation" in label and (spelling := rng.integers(3)):
        runs = rle_of(label["segmentation"], image["width"], image["height"])
        if spelling == 1:
            runs["counts"] = run_lengths(runs["counts"].encode()).tolist()
        label = label | {"segmentation": runs}
    return label | {"iscrowd": 1}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_every_metric_and_error_count(task, seed, tmp_path):
    case = crowded(seed, task, tmp_path)
    report, threshold = evaluate(case.rows, case.dataset, task, bootstrap=0), "best"
    for name in ("all", "some"):
        images = oracle.images_of(case.dataset, case.dataset.subsets[name])
        cap = case.dataset.max_detections
        metrics, errors = oracle.metrics(task, images, case.ships, case.rows, threshold, cap)
        threshold = metrics["F1_threshold"]
        assert report.subsets[name] == pytest.approx(metrics, abs=1e-9)
        assert report.errors()[name] == errors


@pytest.mark.parametrize(("task", "seed"), [("segm", 2), *(("bbox", seed) for seed in SEEDS[::2])])
def test_intervals(task, seed, tmp_path):
    case = crowded(seed, task, tmp_path)
    report = evaluate(case.rows, case.dataset, task, bootstrap=RESAMPLES)
    for key, expected in literal_bootstrap(case, "all").items():
        assert report.estimate("all", key).resampled == pytest.approx(expected, abs=1e-9, nan_ok=True)


@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_drawings_show_the_regions_and_only_the_detections_that_count(task, tmp_path):
    case = crowded(1, task, tmp_path)
    report, drawing = evaluate(case.rows, case.dataset, task, bootstrap=0), drawing_for(TASKS[task])
    wanted = [ImageToDraw(report, *image) for image in enumerate(case.dataset.test.names)]
    drawn = Counter()
    for overlay in drawing.svg_overlays(wanted, case.dataset.labels(task)):
        drawn.update(shape.kind for shape in overlay.predictions + overlay.ships)
        drawn["crowd"] += overlay.ship_elements().count('class="crowd')
    run = oracle.cocoeval(task, oracle.images_of(case.dataset), case.ships, case.rows)
    ships = sum("iscrowd" not in ship for ship in case.ships)
    assert drawn == Counter(oracle._errors(oracle._ranked(run), ships, None), crowd=len(case.ships) - ships)
    assert len(oracle._ranked(run)) < report.to_dict()["detections"]
    assert report.image_losses("all").sum() == pytest.approx(1 - report.subsets["all"]["AP"])


@pytest.mark.parametrize("crowd_first", [False, True])
@pytest.mark.parametrize("top", [14, 13.5], ids=["a tie", "the region fits better"])
def test_a_ship_of_another_size_and_a_region_compete_as_in_pycocotools(top, crowd_first, tmp_path):
    """If the best detection takes the region, the ship is left to excuse the next one."""
    images = [{"id": 1, "file_name": "1.png", "width": 200, "height": 200}]
    labels = [
        {"bbox": [10, 10, 20, 20], "area": 5000},
        {"bbox": [10, top, 20, 30], "area": 1, "iscrowd": 1},
    ]
    labels = [*labels[:: -1 if crowd_first else 1], {"bbox": [99, 99, 9, 9], "area": 81}]
    labels = [label | {"image_id": 1} for label in labels]
    boxes = [[10, 10, 20, 24], [10, 9, 20, 20], [99, 99, 9, 9]]
    rows = [{"image_id": 1, "bbox": box, "score": 1 - at / 10} for at, box in enumerate(boxes)]
    (tmp_path / "test.json").write_text(json.dumps({"images": images, "annotations": labels}))
    report = evaluate(rows, load_dataset(tmp_path, "ships"), bootstrap=0)
    assert report.subsets["all"] == pytest.approx(oracle.metrics("bbox", images, labels, rows)[0], abs=1e-9)


def one_ship_and_a_crowd(folder, crowd_first=False):
    images = [{"id": id_, "file_name": f"{id_}.png", "width": 90, "height": 90} for id_ in (1, 2)]
    ship = {"image_id": 1, "bbox": [10, 10, 20, 20], "segmentation": [[10, 10, 30, 10, 30, 30, 10, 30]]}
    labels = [ship, {"image_id": 1, "bbox": [0, 0, 40, 40], "iscrowd": 1}][:: -1 if crowd_first else 1]
    labels += [ship | {"image_id": 2, "area": 2000}]
    (folder / "test.json").write_text(json.dumps({"images": images, "annotations": labels}))
    return load_dataset(folder, "ships", max_detections=7)


def test_a_detection_in_a_region_costs_nothing(tmp_path):
    dataset = one_ship_and_a_crowd(tmp_path)
    rows = [{"image_id": 1, "bbox": [1, 1, 5, 5], "score": 0.9}]
    rows += [{"image_id": 1, "bbox": [10, 10, 20, 20], "score": 0.8}]
    report = evaluate(rows, dataset, bootstrap=0)
    assert report.subsets["all"]["precision"] == 1
    assert report.image_losses("all")[0] == 0
    assert [one["outcome"] for one in report.overlay("1")["detections"]] == ["in_crowd", "hit"]
    assert labelled_pixels(dataset.test)[0].area == 40 * 40
    assert coco_mask.area(dataset.labels("segm").crowds.shapes.rles()).tolist() == [40 * 40]


def test_the_regions_and_the_cap_are_part_of_the_version_and_of_each_part(tmp_path):
    dataset = one_ship_and_a_crowd(tmp_path)
    assert dataset.label_hash("bbox") != one_ship_and_a_crowd(tmp_path, crowd_first=True).label_hash("bbox")
    usual = replace(dataset, max_detections=100)
    assert dataset.version("bbox") != usual.version("bbox")
    assert "The best 7 detections of each image count, not 100." in dataset.notes_on("bbox")
    public, private = cut(dataset, np.array([True, False]), ["bbox"])
    assert (len(public.labels("bbox").crowds.image), private.labels("bbox").crowds) == (1, None)
    assert (private.max_detections, public.without_labels.max_detections) == (7, 7)
    assert public.without_labels.labels("bbox").crowds is None
    rows = [{"image_id": 1, "bbox": [10, 10, 20, 20], "score": 0.8}]
    with pytest.raises(SSDDError, match="different numbers of detections"):
        Comparison(evaluate(rows, dataset, bootstrap=2), evaluate(rows, usual, bootstrap=2))
