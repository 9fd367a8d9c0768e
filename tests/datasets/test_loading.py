"""Every shape in which a download arrives gives the same dataset."""

import pickle
import shutil

import numpy as np
import pytest

from ssdd_eval.datasets import load_dataset
from ssdd_eval.errors import DatasetError

SUBSETS = ["all", "inshore", "offshore", "dense_small", "dense_berthed", "unseen"]


def versions(dataset):
    return {task: dataset.version(task) for task in dataset.label_kinds}


def test_a_parent_a_variant_and_a_zip_lead_to_the_same_set(demo, copy, tmp_path):
    (tmp_path / "__MACOSX/release/BBox_SSDD").mkdir(parents=True)
    archive = shutil.make_archive(tmp_path.with_name(f"{tmp_path.name}-zip"), "zip", tmp_path)
    for path in (tmp_path, copy / "RBox_SSDD", archive):
        dataset = load_dataset(path)
        assert versions(dataset) == versions(demo)
        assert pickle.loads(pickle.dumps(dataset)).read_image("000002") == demo.read_image("000002")
        assert dataset.train.names == demo.train.names


def test_images_with_labels_drawn_on_them_are_never_read(demo, copy):
    style = copy / "BBox_SSDD/voc_style"
    for folder in ("JPEGImages_BBox_GT", "JPEGImages_test", "JPEGImages_train"):
        (style / folder).mkdir()
    for image in (style / "JPEGImages").iterdir():
        (style / "JPEGImages_BBox_GT" / image.name).write_bytes(b"drawn")
        image.rename(style / f"JPEGImages_{'test' if image.stem[-1] in '19' else 'train'}" / image.name)
    dataset = load_dataset(copy)
    assert versions(dataset) == versions(demo)
    assert dataset.read_image("000001") == demo.read_image("000001")

    shutil.rmtree(style / "JPEGImages_test")
    assert not load_dataset(copy).has_image("000001")


@pytest.mark.parametrize(
    ("kept", "task", "lacks"),
    [
        ("BBox_SSDD", "bbox", ["dense_berthed"]),
        ("RBox_SSDD", "rbox", ["dense_small", "unseen"]),
        ("BBox_RBox_PSeg_SSDD", "segm", ["dense_small", "dense_berthed", "unseen"]),
    ],
)
def test_one_variant_loads_its_task_and_says_what_is_missing(demo, copy, kept, task, lacks):
    for variant in copy.glob("*_SSDD"):
        if variant.name != kept:
            shutil.rmtree(variant)
    dataset = load_dataset(copy)
    assert dataset.label_kinds == (task,)
    assert dataset.label_hash(task) == demo.label_hash(task)
    assert list(dataset.subsets) == [subset for subset in SUBSETS if subset not in lacks]
    absent = [other for other in demo.label_kinds if other != task]
    assert [note.split()[3] for note in dataset.notes if "There is no" in note] == absent + lacks
    with pytest.raises(DatasetError, match=f"no labels for the task {absent[0]}. It has: {task}"):
        dataset.labels(absent[0])


@pytest.mark.parametrize(
    "respell",
    [
        lambda names: "\ufeff" + "\r\n".join(names),
        lambda names: "\n\n".join(f" {name}\t" for name in reversed(names)),
        lambda names: "\n".join(f"JPEGImages\\{name}.JPG" for name in names * 2),
        lambda names: "\r".join(names),
    ],
)
def test_lists_may_be_spelled_in_other_ways(demo, copy, respell):
    for file in copy.glob("*/voc_style/ImageSets/Main/*.txt"):
        file.write_bytes(respell(file.read_text().split()).encode())
    assert versions(load_dataset(copy)) == versions(demo)


def test_a_box_is_its_xml_with_no_pixel_added(copy):
    ship = "<object><bndbox><xmin>10</xmin><ymin>20</ymin><xmax>40.5</xmax><ymax>30</ymax></bndbox></object>"
    file = copy / "BBox_SSDD/voc_style/Annotations/000001.xml"
    file.write_text(file.read_text().split("<object>")[0] + ship + "</annotation>")
    labels = load_dataset(copy).labels("bbox")
    assert labels.shapes.xywh[labels.image == 0].tolist() == [[10, 20, 30.5, 10]]
    assert labels.area[0] == 305


def test_a_mask_keeps_its_floats_and_its_own_area(demo):
    labels = demo.labels("segm")
    assert not np.all(np.mod(labels.polygons[0], 1) == 0)
    assert np.all(labels.area != labels.shapes.area)
    assert labels.area == pytest.approx(labels.shapes.area, rel=0.15)
