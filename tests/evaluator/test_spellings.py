"""Each accepted spelling of the same detections gives the same report."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from ssdd_eval import Reading, evaluate, read_predictions, to_file
from tests.evaluator.frameworks import Tensor
from tests.evaluator.spellings import SPELLINGS, WRAPPINGS, detections, plain, rows

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # pycocotools' decode


def scores(report):
    return {(name, key): value for name, metrics in report.subsets.items() for key, value in metrics.items()}


@cache
def clean(dataset, task, seed):
    found = detections(dataset, task, seed)
    files, _ = next(iter(SPELLINGS[task].values()))(found)
    report = evaluate(plain(files), dataset, task, bootstrap=0)
    assert 0.3 < report.subsets["all"]["AP"] < 0.95
    return found, pytest.approx(scores(report), abs=1e-9)


@pytest.mark.parametrize(
    ("task", "spelling"), [(task, name) for task in SPELLINGS for name in SPELLINGS[task]]
)
def test_every_spelling_in_every_wrapping(demo, task, spelling):
    found, expected = clean(demo, task, seed=len(spelling) % 3)
    files, options = SPELLINGS[task][spelling](found)
    for name, wrap in WRAPPINGS.items():
        read = read_predictions(wrap(files), demo, task, **options)
        assert scores(evaluate(read, demo, task, bootstrap=0)) == expected, name
        assert read.warnings == [], name

    # A re-score gives only the stored reading and the id map.
    stored = Reading.from_dict(read.reading.to_dict())
    again = read_predictions(wrap(files), demo, task, reading=stored, id_map=options.get("id_map"))
    assert scores(evaluate(again, demo, task, bootstrap=0)) == expected


def test_a_label_folder(demo, tmp_path):
    found, expected = clean(demo, "bbox", 0)
    (tmp_path / "labels").mkdir()
    for name, content in SPELLINGS["bbox"]["YOLO"](found)[0].items():
        (tmp_path / name).write_text(content)
    for folder in (tmp_path, str(tmp_path / "labels")):
        assert scores(evaluate(folder, demo, bootstrap=0)) == expected
    assert to_file(tmp_path) == to_file(tmp_path)


@pytest.mark.parametrize("kind", [list, np.array, Tensor])
@pytest.mark.parametrize("task", SPELLINGS)
def test_a_models_outputs_in_memory(demo, task, kind):
    found, expected = clean(demo, task, 0)
    key, shape = {"bbox": ("boxes", "xyxy"), "rbox": ("boxes", "corners"), "segm": ("masks", "pixels")}[task]
    outputs = {
        Path(f"images/{name}.jpg"): {
            key: kind([getattr(d, shape) for d in found if d.name == name]),
            "scores": kind([d.score for d in found if d.name == name]),
        }
        for name in demo.test.names
    }
    assert scores(evaluate(outputs, demo, task, bootstrap=0)) == expected


def test_coco_rows_of_numpy_values(demo):
    found, expected = clean(demo, "bbox", 0)
    listed = rows(found, lambda d: {"bbox": np.array(d.box)}, lambda d: np.int64(d.id))
    assert scores(evaluate(listed, demo, bootstrap=0)) == expected


def test_an_empty_first_mask_does_not_make_a_box_file(demo):
    found, expected = clean(demo, "segm", 0)
    empty = {"image_id": found[0].id, "score": 0.0, "bbox": [0, 0, 1, 1], "segmentation": []}
    listed = [empty, *rows(found, lambda d: {"segmentation": d.rle})]
    assert scores(evaluate(listed, demo, "segm", bootstrap=0)) == expected


def test_yolo_polygons_include_their_edge_pixels(demo):
    (width, height), name = demo.test.size[0], demo.test.names[0]
    ring = np.array([[10, 10], [19, 10], [19, 12], [19, 14], [10, 14]]) / [width, height]
    files = {
        f"{name}.txt": f"0 {' '.join(f'{value:g}' for value in ring.ravel())} 0.9",
        "classes.txt": "ship",
    }
    masks = read_predictions(plain(files), demo, "segm").shapes
    assert (masks.area.tolist(), masks.bounds.T.tolist()) == ([50], [[10, 10, 20, 15]])


def test_a_line_of_one_file_starts_with_an_id_and_not_with_a_class(demo):
    id_map = b'{"images": [{"id": 0, "file_name": "000009.jpg"}]}'
    for file in (b"0 0.9 1 1 9 9", plain({"results.txt": "0 0.9 1 1 9 9", "log.txt": "done"})):
        assert read_predictions(file, demo, "bbox", id_map=id_map).image.tolist() == [1]
