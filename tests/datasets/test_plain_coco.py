"""Other datasets, as plain COCO files."""

import json
import shutil

import pytest

import ssdd_eval
from ssdd_eval import DatasetError
from ssdd_eval.datasets import dump_snapshot, load_dataset, load_snapshot

TEST, TRAIN = ["P1_0.png", "P1_800.png", "Gao.ship.02.png"], ["P2_0.png"]


def write(root, path, files, folder, **ship):
    ship = {"category_id": 1, "bbox": [10, 10, 30, 20], "segmentation": [[10, 10, 40, 10, 40, 30]]} | ship
    images = [{"id": id_, "file_name": file, "width": 80, "height": 60} for id_, file in enumerate(files)]
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(
        json.dumps(
            {"images": images, "annotations": [ship | {"image_id": 0}, ship | {"image_id": len(files) - 1}]}
        )
    )
    for file in files if folder is not None else []:
        (root / folder / file).parent.mkdir(parents=True, exist_ok=True)
        (root / folder / file).write_text(file)


@pytest.mark.parametrize(
    ("labels", "images"),
    [
        ("{}.json", "images"),
        ("annotations/{}2017.json", "images"),
        ("annotations/instances_{}2017.json", "{}2017"),
        ("annotations/{}.json", "images/{}"),
        ("{}/_annotations.coco.json", "{}"),
    ],
)
def test_the_usual_layouts_load_from_a_folder_or_a_zip(tmp_path, labels, images):
    root = tmp_path / "My Ships"
    for split, files in (("test", TEST), ("train", TRAIN)):
        write(root, labels.format(split), files, images.format(split))
    for path in (root, tmp_path, shutil.make_archive(tmp_path / "my-ships", "zip", root)):
        dataset = load_dataset(path)
        assert (dataset.name, dataset.label_kinds, dataset.notes) == ("my-ships", ("bbox", "segm"), ())
        assert (dataset.test.names, dataset.train.names) == (("P1_0", "P1_800", "Gao.ship.02"), ("P2_0",))
        assert dataset.read_image("Gao.ship.02") == b"Gao.ship.02.png"
        assert [dataset.labels(task).area.tolist() for task in dataset.label_kinds] == [
            [600, 600],
            [300, 300],
        ]


def test_it_is_scored_by_its_own_ids_or_names_and_subsets(tmp_path):
    write(tmp_path, "test.json", TEST, "images")
    write(tmp_path, "subsets/offshore.json", TEST[1:], None)
    (tmp_path / "subsets/inshore.txt").write_text("P1_0.png")
    dataset = load_snapshot(dump_snapshot(load_dataset(tmp_path, "ships")))
    for image in (0, "P1_0"):
        rows = json.dumps([{"image_id": image, "bbox": [10, 10, 30, 20], "score": 0.9}]).encode()
        subsets = ssdd_eval.evaluate(rows, dataset, "bbox").to_dict()["subsets"]
        assert {name: metrics["AR100"] for name, metrics in subsets.items()} == {
            "all": 0.5,
            "inshore": 1,
            "offshore": 0,
        }


@pytest.mark.parametrize("segmentation", [[], [[]], None, {"size": [60, 80], "counts": [4800]}])
def test_without_polygons_there_is_only_the_box_task(tmp_path, segmentation):
    write(tmp_path, "val.json", TEST, "images", segmentation=segmentation)
    dataset = load_dataset(tmp_path)
    assert dataset.label_kinds == ("bbox",)
    assert dataset.notes == ("There is no test file, so val.json is the test split.",)


def test_a_file_name_cannot_lead_out_of_the_dataset(tmp_path):
    (tmp_path / "private.png").write_text("private")
    (tmp_path / "other.png").write_text("private")
    write(tmp_path / "set", "test.json", ["../private.png", str(tmp_path / "other.png")], None)
    assert load_dataset(tmp_path / "set").image_paths == {}


def test_an_unclear_set_is_refused(tmp_path):
    write(tmp_path, "test.json", TEST, None, bbox=None, segmentation=None)
    with pytest.raises(DatasetError, match="needs ships that all have a bbox"):
        load_dataset(tmp_path)
    write(tmp_path, "test.json", TEST, None)
    with pytest.raises(DatasetError, match="not the official SSDD release"):
        load_dataset(tmp_path, "ssdd")
    write(tmp_path, "annotations/test2017.json", TEST, None)
    with pytest.raises(DatasetError, match="several files for its test split"):
        load_dataset(tmp_path)


def test_a_path_that_is_nearly_right_loads_or_says_what_to_give(tmp_path, demo_path):
    write(tmp_path / "ships", "annotations/test.json", TEST, "images")
    dataset = load_dataset(tmp_path / "ships/annotations")
    assert (dataset.name, dataset.has_image("P1_0")) == ("ships", True)
    assert load_dataset(demo_path / "BBox_RBox_PSeg_SSDD/coco_style/annotations").name == "demo"
    with pytest.raises(DatasetError, match="Give its folder"):
        load_dataset(tmp_path / "ships/annotations/test.json")
    with pytest.raises(DatasetError, match="`name`"):
        load_dataset((tmp_path / "ships").rename(tmp_path / "船舶"))


def with_size_edges(root, edges):
    write(root, "test.json", TEST, None)
    (root / "dataset.json").write_text(json.dumps({"name": "ships", "size_edges": edges}))
    return load_dataset(root)


def test_a_dataset_may_have_its_own_size_bins(tmp_path):
    usual, own = with_size_edges(tmp_path, {}), with_size_edges(tmp_path, {"bbox": [100, 400]})
    rows = [{"image_id": image, "bbox": [10, 10, 30, 20], "score": 0.9} for image in (0, 2)]
    for dataset, expected in (
        (usual, [1, 1, None]),
        (own, [1, None, 1]),
        (load_snapshot(dump_snapshot(own)), [1, None, 1]),
    ):
        metrics = ssdd_eval.evaluate(rows, dataset, bootstrap=0).subsets["all"]
        assert [metrics[key] for key in ("APS", "APS_ssdd", "APL_ssdd")] == expected
    # A site scores again when the version changes.
    assert own.version("bbox") != usual.version("bbox")
    assert own.version("segm") == usual.version("segm")
    assert own.label_hash("bbox") == usual.label_hash("bbox")
    assert load_snapshot(dump_snapshot(own)).version("bbox") == own.version("bbox")


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ({"bbox": [400, 100]}, "smaller one first"),
        ({"boxes": [1, 2]}, "not one of bbox"),
        ({"bbox": [1]}, "length 2"),
    ],
)
def test_impossible_size_bins_are_refused(tmp_path, edges, cause):
    with pytest.raises(DatasetError, match=cause):
        with_size_edges(tmp_path, edges)


def test_ssdd_keeps_the_size_bins_of_its_paper(tmp_path):
    with_size_edges(tmp_path, {"bbox": [100, 400]})
    with pytest.raises(DatasetError, match="Take size_edges out"):
        load_dataset(tmp_path, "ssdd", correction="Other sizes")
