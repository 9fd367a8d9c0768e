"""Datasets as they are distributed: VOC, YOLO, DOTA and the spellings of COCO."""

import json
import os
import pickle
import random
import shutil

import numpy as np
import pytest

from ssdd_eval import DatasetError, Refusal, evaluate
from ssdd_eval.datasets import dump_snapshot, load_dataset, load_snapshot
from ssdd_eval.datasets.model import Category
from ssdd_eval.geometry.quads import rotated_corners
from tests.datasets import layouts
from tests.datasets.layouts import LAYOUTS, SHIPS, coco, dota, each, voc, write, yolo
from tests.evaluator.mutation import mutate

MUTATIONS = 2 * int(os.environ.get("SSDD_TEST_SEEDS", 10))


def boxes_of(split):
    boxes = np.round(split.labels["bbox"].numbers(), 9).tolist()
    rows = split.labels["bbox"].rows_by_image(len(split.names))
    return {name: [boxes[row] for row in own] for name, own in zip(split.names, rows, strict=True)}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_set_from_a_folder_its_parent_or_a_zip(layout, tmp_path):
    files, kinds = LAYOUTS[layout]
    root = write(tmp_path / "data/Ships", files)
    for path in (root, root.parent, shutil.make_archive(tmp_path / "ships", "zip", root)):
        loaded = pickle.loads(pickle.dumps(load_dataset(path)))
        assert loaded.read_image("Gao_ship.02") == layouts.pixels("Gao_ship.02")
        dataset = load_snapshot(dump_snapshot(loaded))
        assert (dataset.name, dataset.label_kinds) == ("ships", kinds)
        assert boxes_of(dataset.test) == SHIPS["test"]
        assert boxes_of(dataset.train) == SHIPS["train"] | SHIPS["val"]
        assert (dataset.val_names, len(set(dataset.train.ids))) == (("09_1_1",), 3)
        assert dataset.test.size.tolist() == [[layouts.WIDTH, layouts.HEIGHT]] * 3
        assert dataset.subsets["unseen"].all()
        assert dataset.version("bbox") == loaded.version("bbox")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_damaged_set_ends_in_a_dataset_or_a_message(layout, tmp_path):
    files, chance = LAYOUTS[layout][0], random.Random(layout)
    write(tmp_path, files)
    paths = [path for path in files if files[path] and (not path.endswith(".jpg") or "11_1_1" in path)]
    refused = 0
    for _ in range(MUTATIONS):
        file = tmp_path / chance.choice(paths)
        whole = file.read_bytes()
        file.write_bytes(mutate(whole, chance))
        try:
            load_snapshot(dump_snapshot(load_dataset(tmp_path, "ships")))
        except DatasetError:
            refused += 1
        file.write_bytes(whole)
    assert refused


def test_inshore_and_offshore_lists_may_cover_both_splits(tmp_path):
    subsets = load_dataset(write(tmp_path / "ls", LAYOUTS["LS-SSDD"][0])).subsets
    assert (subsets["inshore"].tolist(), subsets["offshore"].tolist()) == ([1, 0, 0], [0, 1, 1])
    root = write(tmp_path / "hrsid", LAYOUTS["HRSID"][0] | {"results_offshore.json": "[]"})
    assert load_dataset(root).subsets["inshore"].all()
    given = load_dataset(root, subsets={"sea": layouts.SCENES["offshore"]})
    assert given.subsets["sea"].tolist() == [0, 1, 1]
    with pytest.raises(DatasetError, match="not in the test split: 01_1_1"):
        load_dataset(root, subsets={"sea": ["01_1_1"]})


@pytest.mark.parametrize(
    "files",
    [
        {"annotations/instances_default.json": coco(SHIPS)},
        each("{name}.txt", yolo, "{name}"),
        each("Annotations_new/{name}.xml", voc, "JPEGImages/{name}"),
    ],
)
def test_a_set_with_no_split_is_all_test_images(files, tmp_path):
    dataset = load_dataset(write(tmp_path / "ship_dataset_v0", files | {"README.txt": "Ships"}))
    assert boxes_of(dataset.test) == SHIPS["train"] | SHIPS["val"] | SHIPS["test"]
    assert "The set has no split" in dataset.notes[0]


def test_validation_images_stand_in_for_a_test_split_with_no_labels(tmp_path):
    files = {path: content for path, content in LAYOUTS["DOTA"][0].items() if "test/labelTxt" not in path}
    dataset = load_dataset(write(tmp_path, files), "ships")
    assert (boxes_of(dataset.test), boxes_of(dataset.train)) == (SHIPS["val"], SHIPS["train"])
    assert "validation images are the test split" in dataset.notes[0]


def test_another_tools_ids_never_fit_by_chance(tmp_path):
    dataset = load_dataset(write(tmp_path, LAYOUTS["VOC"][0]), "ships")
    with pytest.raises(Refusal, match="look sequential"):
        evaluate([{"image_id": id_, "bbox": [10, 20, 32, 32], "score": 1} for id_ in (1, 2, 3)], dataset)


def test_text_ids_are_kept(tmp_path):
    dataset = load_dataset(write(tmp_path, LAYOUTS["prefixed names and text ids"][0]), "ships")
    assert load_snapshot(dump_snapshot(dataset)).without_labels.test.text_ids == (
        "scene-0",
        "scene-1",
        "scene-2",
    )
    assert load_dataset(write(tmp_path, {"test.json": coco(["test"], str)}), "ships").test.ids.tolist() == [
        0,
        1,
        2,
    ]


def two_classes():
    document = json.loads(coco(["test"], category=0, categories=layouts.SAR_CLASSES))
    document["annotations"].append({"image_id": 1, "category_id": 2, "bbox": [60, 60, 30, 21]})
    yield {"test.json": json.dumps(document)}, Category("car", 2, 2, ("ship", "aircraft", "car"))
    car = {
        "labels/test/11_1_2.txt": layouts.yolo_line([75, 70.5, 30, 21], 1),
        "data.yaml": "names: [ship, car]",
    }
    yield LAYOUTS["YOLO"][0] | car, Category("car", 1, 1, ("ship", "car"))
    car = {"Annotations/11_1_2.xml": voc([[60, 60, 30, 21]], name="Car")}
    yield LAYOUTS["VOC"][0] | car, Category("car", None, None, ("car", "ship"))


@pytest.mark.parametrize(("files", "car"), list(two_classes()))
def test_one_of_several_categories_is_chosen(files, car, tmp_path):
    write(tmp_path, files)
    with pytest.raises(DatasetError, match=r"several categories \(.*car.*`category`"):
        load_dataset(tmp_path, "ships")
    with pytest.raises(DatasetError, match=r"no category tank\. It has: .*car"):
        load_dataset(tmp_path, "ships", category="tank")
    assert boxes_of(load_dataset(tmp_path, "ships", category="Ship").test) == SHIPS["test"]
    cars = load_snapshot(dump_snapshot(load_dataset(tmp_path, "cars", category=car.id or "car")))
    assert boxes_of(cars.test) == {"11_1_1": [], "11_1_2": [[60, 60, 30, 21]], "Gao_ship.02": []}
    assert (cars.without_labels.category, len(cars.train.labels["bbox"].image)) == (car, 0)


@pytest.mark.parametrize(
    ("angle", "others", "about"),
    [
        (0.1, {}, {}),
        (-np.degrees(0.1), {"bbox_mode": 4}, {}),
        (-0.1, {}, {"angle": "rad-ccw"}),
        (np.degrees(0.1), {"segmentation": rotated_corners(np.array([[90, 80, 60, 10, 0.1]])).tolist()}, {}),
    ],
)
def test_an_angle_is_read_as_the_file_shows_or_says(angle, others, about, tmp_path):
    labels = coco(["test"], shape=lambda _: {"bbox": [90, 80, 60, 10, angle], **others})
    dataset = load_dataset(write(tmp_path, {"test.json": labels, "dataset.json": json.dumps(about)}), "ships")
    expected = rotated_corners(np.array([[90, 80, 60, 10, 0.1]]))
    assert dataset.labels("rbox").numbers()[0] == pytest.approx(expected[0])
    assert any("angles are read as" in note for note in dataset.notes) == (not about)


def test_size_bins_take_the_stated_area_but_never_on_ssdd(tmp_path):
    write(tmp_path, {"test.json": coco(["test"], shape=lambda box: {"bbox": box, "area": 7})})
    assert load_dataset(tmp_path, "ships").labels("bbox").area.tolist() == [7, 7, 7]
    ssdd = load_dataset(tmp_path, "ssdd", correction="Other ships")
    assert ssdd.labels("bbox").area.tolist() == [32 * 32, 97 * 101, 17 * 29]


def test_difficult_objects_count_and_a_note_says_so(tmp_path):
    hard = {"test/labelTxt/11_1_1.txt": dota(SHIPS["test"]["11_1_1"]).replace("ship 0", "ship 1")}
    dataset = load_dataset(write(tmp_path, LAYOUTS["DOTA"][0] | hard), "ships")
    assert boxes_of(dataset.test) == SHIPS["test"]
    assert dataset.notes == ("Objects that are marked as difficult count like any other: 2 test labels.",)


@pytest.mark.parametrize(
    ("layout", "changes", "message"),
    [
        ("YOLO", {"labels/test/11_1_1.txt": "0 .5 .5 .1 .1 .9"}, "11_1_1.txt, line 1 .* is a prediction"),
        ("YOLO", {"labels/test/11_1_1.txt": "\n0 50 50 10 10"}, "line 2 has pixels"),
        ("YOLO", {"labels/test/11_1_1.txt": "0 .5 nan .1 .1"}, "'nan' is not a number"),
        ("YOLO", {"images/test/11_1_1.jpg": "text"}, "11_1_1.jpg is not an image"),
        ("YOLO", {"labels/test/lost.txt": ""}, "lost.txt does not state the size .* image is missing"),
        ("YOLO", {"data.yaml": "names: [ship"}, "data.yaml is not valid"),
        ("YOLO", {"images/train/11_1_1.jpg": "", "data.yaml": "names: [ship]"}, "in both its splits: 11_1_1"),
        ("DOTA", {"test/labelTxt/11_1_2.txt": "1 2 3 4 ship"}, "line 1 needs eight coordinates"),
        ("VOC", {"ImageSets/Main/test.txt": "11_1_1\nlost"}, "missing the test labels of lost"),
        ("VOC", {"Annotations/11_1_1.xml": "<project/>"}, "11_1_1.xml is not a VOC file"),
        ("VOC", {"dataset.json": '{"max_detections": 0}'}, "`max_detections` must be a whole number"),
        ("VOC", {"dataset.json": '{"angle": "left"}'}, "angle is not one of"),
    ],
)
def test_a_fault_is_named(layout, changes, message, tmp_path):
    with pytest.raises(DatasetError, match=message):
        load_dataset(write(tmp_path, LAYOUTS[layout][0] | changes), "ships")


def test_files_beside_the_release_do_not_hide_it(demo_path, tmp_path):
    (tmp_path / "release").symlink_to(demo_path)
    write(tmp_path, {"my_test.json": coco(["test"]), "labels/000001.txt": "0 .5 .5 .1 .1 .9"})
    assert load_dataset(tmp_path).name == "demo"
