"""A damaged dataset gets a message that names the file and the cause."""

import random
import re
import shutil

import pytest

from ssdd_eval.datasets import dump_snapshot, load_dataset
from ssdd_eval.errors import DatasetError

BOXES = "BBox_SSDD/voc_style/Annotations/000009.xml"
ROTATED = "RBox_SSDD/voc_style/Annotations/000009.xml"
MASKS = "BBox_RBox_PSeg_SSDD/coco_style/annotations/test.json"
LISTS = "*/voc_style/ImageSets/Main"


@pytest.mark.parametrize(
    ("files", "pattern", "replacement", "message"),
    [
        (BOXES, "</annotation>", "", r"000009.xml is not valid XML"),
        (BOXES, r"<xmin>\d+", "<xmin>left", r"000009.xml: <bndbox> has no number in <xmin>"),
        (BOXES, r"<xmax>\d+", "<xmax>0", r"000009.xml: ship 1 has a negative width"),
        (BOXES, r"<width>\d+", "<width>0", r"000009.xml: 0×\d+ is not a possible image size"),
        (BOXES, r"<width>\d+", "<width>inf", r"000009.xml: inf×.* is not a possible image size"),
        (BOXES, r"<width>\d+", "<width>640", r"000009.xml gives the image size 640×\d+, but .*RBox_SSDD"),
        (ROTATED, r"<y3>\d+", "<y3>nan", r"000009.xml: ship 1 has the impossible coordinate nan"),
        (ROTATED, "rotated_bndbox(.*)rotated_bndbox", r"box\1box", r"<object> has no <rotated_bndbox>"),
        (MASKS, r"\]\}$", "", r"test.json is not a valid COCO annotation file"),
        (MASKS, r"\[\[[\d.]+", "[[1e12", r"image 000001: ship 1 has the impossible coordinate"),
        (MASKS, r"\[\[[\d.]+,", "[[", r"image 000001: ship 1 needs a polygon"),
        (MASKS, '"image_id":1,', '"image_id":7,', r"ships on image ids that it does not list: 7"),
        (MASKS, '"id":9}', '"id":1}', r"more than one image the id 1"),
        (MASKS, '"category_id":0', '"category_id":3', r"several categories"),
        (
            MASKS,
            "000009.jpg",
            "000008.jpg",
            r"test.json and the list of test images disagree on 000008, 000009",
        ),
        ("RBox_SSDD/voc_style/ImageSets/Main/test.txt", "000009\n", "", r"test.txt disagree on 000009"),
        (f"{LISTS}/test_inshore.txt", "000001", "000002", r"inshore list .* not in the test split: 000002"),
        (f"{LISTS}/train.txt", "000002", "000001", r"images in both its splits: 000001"),
        ("dataset.json", "true", "7", r"dataset.json is not valid"),
        ("dataset.json", '"demo"', '"../up"', r"'../up' cannot name a dataset"),
    ],
)
def test_a_changed_file_is_named(copy, files, pattern, replacement, message):
    for file in copy.glob(files):
        file.write_text(re.sub(pattern, replacement, file.read_text(), count=1))
    with pytest.raises(DatasetError, match=message):
        load_dataset(copy)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (ROTATED, "missing the test labels 000009.xml"),
        (MASKS, "test.json does not exist"),
        ("BBox_SSDD/voc_style/JPEGImages/000020.jpg", "missing the files of the training images 000020"),
    ],
)
def test_a_missing_file_is_named(copy, file, message):
    (copy / file).unlink()
    with pytest.raises(DatasetError, match=message):
        load_dataset(copy)


def test_damaged_training_labels_stop_storing_but_not_scoring(copy):
    (copy / "BBox_SSDD/voc_style/Annotations/000002.xml").write_bytes(b"")
    dataset = load_dataset(copy)
    with pytest.raises(DatasetError, match=r"000002\.xml is not valid XML"):
        dump_snapshot(dataset)


def test_what_is_no_dataset_is_named(demo_path, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "SSDD.rar").write_bytes(b"Rar!")
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    for twin in ("a", "b"):
        (tmp_path / "two" / twin / "BBox_SSDD").mkdir(parents=True)
    for path, message in {
        "absent": "absent does not exist",
        "empty": "There is no dataset in",
        "SSDD.rar": "Unpack it",
        "cut.zip": "neither a folder nor a whole zip",
        "two": "several datasets",
        "two/a": "has no labels",
    }.items():
        with pytest.raises(DatasetError, match=message):
            load_dataset(tmp_path / path)


def test_random_damage_ends_in_a_dataset_or_a_message(copy, tmp_path):
    shutil.rmtree(copy / "BBox_SSDD/voc_style/JPEGImages")
    archive = tmp_path / shutil.make_archive(tmp_path / "set", "zip", copy)
    files = [
        copy / BOXES,
        copy / ROTATED,
        copy / MASKS,
        *sorted(copy.glob(f"{LISTS}/test*")),
        archive,
        archive,
    ]
    chance = random.Random(0)
    refused = 0
    for _ in range(150):
        file = chance.choice(files)
        whole = file.read_bytes()
        damaged = bytearray(whole)
        for _ in range(1 + len(whole) // 20_000):
            damaged[chance.randrange(len(whole))] = chance.choice(b'09e-.<>"[]\x00\xff')
        file.write_bytes(damaged)
        try:
            assert load_dataset(archive if file == archive else copy).train.names
        except DatasetError:
            refused += 1
        file.write_bytes(whole)
    assert 75 < refused < 150
