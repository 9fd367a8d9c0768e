"""Each layout has what its frameworks look for, and loads again as the dataset."""

import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
import yaml
from PIL import Image

from ssdd_eval import TASKS, DatasetError, evaluate, load_dataset
from ssdd_eval.datasets.validation import validation_names
from ssdd_eval.export.coco import rectangles_around
from ssdd_eval.geometry.quads import Quads, rotated_corners

every_export = pytest.mark.parametrize(
    ("task", "format"), [(name, format) for name, task in TASKS.items() for format in task.export_formats]
)


@pytest.fixture(scope="module")
def few(demo):
    """Ten training and four test images."""
    train, first = demo.train.of_images(np.arange(120) < 10), np.arange(30) < 4
    subsets = {name: chosen[first] for name, chosen in demo.subsets.items() if chosen[first].any()}
    return replace(demo, test=demo.test.of_images(first), subsets=subsets, load_train=lambda: train)


def names_in(folder):
    return tuple(sorted(file.stem for file in folder.iterdir()))


def pixels(dataset, name):
    return np.asarray(Image.open(io.BytesIO(dataset.read_image(name))))


@every_export
def test_an_export_loads_again_with_the_same_scores(few, tmp_path, task, format):
    again, kind = load_dataset(TASKS[task].export(few, tmp_path, format)), TASKS[task].label_kind
    assert (again.name, again.synthetic, again.label_kinds) == ("demo", True, (kind,))
    assert again.version(kind) == few.version(kind)
    scores = [evaluate(TASKS[task].sample(few), one, task, bootstrap=0).subsets for one in (few, again)]
    assert scores[0] == scores[1]
    assert (again.train.names, again.val_names) == (few.train.names, validation_names(few))
    assert again.train.labels[kind].numbers() == few.train.labels[kind].numbers()
    for name in (few.test.names[0], *few.train.names):
        assert np.array_equal(pixels(again, name), pixels(few, name))


@every_export
def test_an_export_of_hidden_labels_has_none_and_loads_again(few, tmp_path, task, format):
    again = load_dataset(TASKS[task].export(few.without_labels, tmp_path, format))
    of_test_images = [file for file in tmp_path.rglob("*.*") if file.stem in few.test.names]
    assert all(Image.open(file).size for file in of_test_images)
    assert not [file for file in of_test_images if "masks" in file.parts]
    assert json.loads((tmp_path / "annotations/test.json").read_text())["annotations"] == []
    assert not again.has_test_labels
    assert (again.train.names, again.val_names) == (few.train.names, validation_names(few))
    assert all(map(again.has_image, few.test.names + few.train.names))


def yolo_roles(out):
    data = yaml.safe_load((out / "data.yaml").read_text())
    assert (Path(data["path"]), data["nc"], data["names"]) == (out.resolve(), 1, {0: "ship"})
    return lambda role: names_in(out / data[role])


def coco_roles(out):
    def names(role):
        images = json.loads((out / f"annotations/instances_{role}2017.json").read_text())["images"]
        assert {image["file_name"] for image in images} == {f.name for f in (out / f"{role}2017").iterdir()}
        return names_in(out / f"{role}2017")

    return names


def voc_roles(out):
    return lambda role: tuple((out / f"ImageSets/Main/{role}.txt").read_text().split())


ROLES = {"yolo": yolo_roles, "coco": coco_roles, "voc": voc_roles}


@pytest.mark.parametrize("format", ROLES)
@pytest.mark.parametrize(("val", "count"), [(None, 1), (0.3, 3), (0, 0)])
def test_no_framework_validates_on_the_test_split(few, tmp_path, monkeypatch, format, val, count):
    monkeypatch.chdir(tmp_path)
    out = TASKS["bbox"].export(few, "舰船: #1", format, val)
    names, held_out = ROLES[format](out), validation_names(few, val)
    assert len(held_out) == count
    assert names("train") == tuple(name for name in few.train.names if name not in held_out)
    assert names("val") == (held_out or few.train.names)
    assert names("test") == few.test.names
    assert load_dataset(out).val_names == held_out


def test_a_second_export_keeps_the_validation_images_unless_told(few, tmp_path):
    first = load_dataset(TASKS["bbox"].export(few.without_labels, tmp_path / "a", "yolo", 0.3))
    assert load_dataset(TASKS["bbox"].export(first, tmp_path / "b", "voc")).val_names == first.val_names
    assert load_dataset(TASKS["bbox"].export(first, tmp_path / "c", "voc", 0)).val_names == ()


def test_a_disk_without_hard_links_gets_copies(few, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    assert coco_roles(TASKS["bbox"].export(few, tmp_path, "coco"))("test") == few.test.names


def test_changed_labels_are_not_scored_as_they_were(few, tmp_path):
    (TASKS["bbox"].export(few, tmp_path, "yolo") / "labels/test/000001.txt").write_text("0 .5 .5 .1 .1\n")
    with pytest.raises(DatasetError, match="changed after the export"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(("task", "format"), [("bbox", "yolo"), ("bbox", "voc"), ("rbox", "dota")])
def test_a_formats_own_files_hold_the_labels_too(few, tmp_path, task, format):
    shutil.rmtree(TASKS[task].export(few, tmp_path, format) / "annotations")
    again = load_dataset(tmp_path)
    assert again.val_names == validation_names(few)
    for own, given in ((again.test, few.test), (again.train, few.train)):
        assert np.allclose(own.labels[task].numbers(), given.labels[task].numbers(), atol=1e-3)


def test_dota_images_are_png_or_the_export_names_the_one_that_cannot_be(few, copy, tmp_path):
    out = TASKS["rbox"].export(few, tmp_path / "out", "dota")
    assert {(file.suffix, Image.open(file).format) for file in out.glob("*/images/*")} == {(".png", "PNG")}
    (copy / few.image_paths["000002"]).write_bytes(b"not an image")
    with pytest.raises(DatasetError, match=r"000002\.jpg cannot be written as PNG"):
        TASKS["rbox"].export(load_dataset(copy), tmp_path / "other", "dota")


def as_polygons(boxes):
    return shapely.polygons(rotated_corners(np.array(boxes) * [1, 1, 1, 1, -np.pi / 180]).reshape(-1, 4, 2))


def test_detectron2_gets_five_numbers_and_mmrotate_four(few, tmp_path):
    folder = TASKS["rbox"].export(few, tmp_path, "coco") / "annotations"
    plain, rotated = (
        json.loads((folder / f"{name}.json").read_text())["annotations"] for name in ("test", "rotated_test")
    )
    assert {len(ship["bbox"]) for ship in plain} == {4}
    labels = shapely.polygons(np.reshape(few.test.labels["rbox"].numbers(), (-1, 4, 2)))
    boxes = as_polygons([ship["bbox"] for ship in rotated])
    assert (shapely.area(shapely.intersection(boxes, labels)) > 0.9 * shapely.area(boxes)).all()


def test_five_numbers_are_the_smallest_rectangle_around_the_corners():
    corners = Quads.hulls(np.random.default_rng(0).integers(0, 12, (500, 8)).astype(float)).corners
    boxes, quads = rectangles_around(corners), shapely.multipoints(corners.reshape(-1, 4, 2))
    assert np.allclose(boxes[:, 2] * boxes[:, 3], shapely.area(shapely.oriented_envelope(quads)), atol=1e-4)
    assert (
        shapely.distance(as_polygons(boxes)[:, None], shapely.points(corners.reshape(-1, 4, 2))).max() < 1e-4
    )
    assert (boxes[:, 2] >= boxes[:, 3]).all() and (np.abs(boxes[:, 4]) <= 90).all()


@pytest.mark.parametrize("format", TASKS["bbox"].export_formats)
def test_text_ids_crowds_areas_and_the_sets_rules_survive(tmp_path, format):
    rng = np.random.default_rng(0)
    objects = [
        {
            "image_id": str(rng.choice(list("abc"))),
            "category_id": int(rng.choice([3, 7])),
            "bbox": rng.integers(1, 30, 4).tolist(),
            "area": int(rng.integers(1, 2000)),
            "iscrowd": int(rng.random() < 0.4),
        }
        for _ in range(40)
    ]
    document = {
        "images": [{"id": id_, "file_name": f"P{id_}.png", "width": 64, "height": 64} for id_ in "abc"],
        "categories": [{"id": 3, "name": "car"}, {"id": 7, "name": "oil tanker"}],
        "annotations": objects,
    }
    (tmp_path / "test.json").write_text(json.dumps(document))
    source = load_dataset(tmp_path, "port", category="oil tanker", max_detections=300)
    again = load_dataset(TASKS["bbox"].export(source, tmp_path / "out", format))
    assert len(again.labels("bbox").crowds.image) > 3
    assert again.version("bbox") == source.version("bbox")
