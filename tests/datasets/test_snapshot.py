import gzip
import json

import pytest

from ssdd_eval.datasets import dump_snapshot, load_snapshot
from ssdd_eval.errors import DatasetError

# What a first release stores. Later releases must go on opening it, and give it the same hashes.
FORMAT_1 = """{"format": 1, "name": "tiny", "title": "Tiny", "synthetic": true, "correction": "",
"truncated": false, "notes": ["A note."], "subsets": {"all": [true]}, "subset_rules": {"all": "Every image."},
"image_files": {"a": "a.png"}, "train": {"names": [], "ids": [], "size": [], "labels": {}},
"test": {"names": ["a"], "ids": [7], "size": [[20, 10]], "labels": {
"bbox": {"image": [0], "numbers": [[1.0, 2.0, 3.0, 4.0]], "area": [12.0]},
"rbox": {"image": [0], "numbers": [[1.0, 2.0, 4.0, 2.0, 4.0, 6.0, 1.0, 6.0]], "area": [12.0]},
"segm": {"image": [0], "numbers": [[[1.0, 2.0, 4.5, 2.0, 4.0, 6.0]]], "area": [7.0]}}}}"""


def test_a_snapshot_keeps_all_but_the_pixels(demo):
    data = dump_snapshot(demo)
    stored = load_snapshot(data)
    assert dump_snapshot(stored) == data
    assert [stored.version(task) for task in stored.label_kinds] == [
        demo.version(task) for task in demo.label_kinds
    ]
    assert stored.train.labels["segm"].polygons == demo.train.labels["segm"].polygons
    assert (stored.title, stored.synthetic, stored.subset_rules) == (demo.title, True, demo.subset_rules)
    with pytest.raises(DatasetError, match="no file for the image 000001"):
        stored.read_image("000001")


def test_the_first_format_opens_with_the_same_hashes():
    stored = load_snapshot(gzip.compress(FORMAT_1.encode()))
    assert (stored.image_file_name("a"), stored.notes) == ("a.png", ("A note.",))
    assert [stored.version(task)[:12] for task in stored.label_kinds] == [
        "78df5220fbc8",
        "747d763b1e9d",
        "000061b7be34",
    ]


def test_a_later_format_and_a_cut_file_are_named(demo):
    with pytest.raises(DatasetError, match="has format 2"):
        load_snapshot(gzip.compress(json.dumps({"format": 2}).encode()))
    with pytest.raises(DatasetError, match="damaged"):
        load_snapshot(dump_snapshot(demo)[:-100])
