"""A set named ssdd is the official release, or says how it differs."""

import json
import re
import shutil

import numpy as np
import pytest

from ssdd_eval.datasets import dump_snapshot, load_dataset, load_snapshot
from ssdd_eval.errors import DatasetError


@pytest.fixture
def labels(ssdd_path, tmp_path):
    """A writable copy of the release's label files."""
    for pattern in (
        "*/voc_style/Annotations/*",
        "*/voc_style/ImageSets/Main/*",
        "*/coco_style/annotations/*",
    ):
        for file in ssdd_path.glob(pattern):
            target = tmp_path / file.relative_to(ssdd_path)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    return tmp_path


def test_the_subsets_have_the_protocols_images_and_ships(ssdd):
    assert (ssdd.name, ssdd.synthetic, ssdd.label_kinds) == ("ssdd", False, ("bbox", "rbox", "segm"))
    for task in ssdd.label_kinds:
        image = ssdd.labels(task).image
        assert {name: (chosen.sum(), chosen[image].sum()) for name, chosen in ssdd.subsets.items()} == {
            "all": (232, 546),
            "inshore": (46, 172),
            "offshore": (186, 374),
            "dense_small": (10, 132),
            "dense_berthed": (10, 71),
            "unseen": (222, 502),
        }
        assert (len(ssdd.train.names), len(ssdd.train.labels[task].image)) == (928, 2041)


@pytest.mark.parametrize(
    ("task", "edges", "ships"),
    [
        ("bbox", (1000, 8000), [333, 193, 20]),
        ("rbox", (625, 7500), [319, 219, 8]),
        ("segm", (625, 6875), [353, 191, 2]),
    ],
)
def test_the_ships_fall_in_the_protocols_sizes(ssdd, task, edges, ships):
    assert np.histogram(ssdd.labels(task).area, [0, *edges, np.inf])[0].tolist() == ships


def test_float_and_truncated_polygons_are_both_official_and_told_apart(labels):
    file = labels / "BBox_RBox_PSeg_SSDD/coco_style/annotations/test.json"
    document = json.loads(file.read_text())
    loaded = []
    for fraction in (0, 0.7):
        for ship in document["annotations"]:
            ship["segmentation"] = [[int(number) + fraction for number in ship["segmentation"][0]]]
        file.write_text(json.dumps(document))
        loaded.append(load_dataset(labels))
    truncated, floats = loaded
    assert (truncated.truncated, floats.truncated) == (True, False)
    assert "truncated" in truncated.notes_on("segm")[-1]
    assert truncated.notes_on("bbox") == floats.notes_on("segm")
    assert truncated.label_hash("segm") != floats.label_hash("segm")


def test_a_moved_label_loads_only_under_another_name_or_as_a_correction(ssdd, labels):
    file = labels / "RBox_SSDD/voc_style/Annotations/000019.xml"
    file.write_text(re.sub(r"<x1>(\d+)", lambda match: f"<x1>{int(match[1]) + 1}", file.read_text(), count=1))
    with pytest.raises(DatasetError, match=r"not the official release: the rbox labels differ on 000019\."):
        load_dataset(labels).labels("rbox")
    assert load_dataset(labels, "mine").name == "mine"
    corrected = load_snapshot(dump_snapshot(load_dataset(labels, correction="Moved a corner")))
    assert (corrected.name, corrected.correction) == ("ssdd", "Moved a corner")
    assert corrected.label_hash("rbox") != ssdd.label_hash("rbox")
    assert corrected.label_hash("bbox") == ssdd.label_hash("bbox")


def rewrite_polygons(labels, change):
    for file in labels.glob("*/coco_style/annotations/t*.json"):
        document = json.loads(file.read_text())
        for ship in document["annotations"]:
            ship["segmentation"] = [[change(number) for number in ring] for ring in ship["segmentation"]]
        file.write_text(json.dumps(document))


def test_any_fractions_that_truncate_to_the_fingerprint_are_official(labels):
    rng = np.random.default_rng(0)
    rewrite_polygons(labels, lambda number: int(number) + rng.choice([0, 1e-13, rng.random(), 1 - 1e-12]))
    dataset = load_snapshot(dump_snapshot(load_dataset(labels)))
    assert (dataset.label_kinds, dataset.truncated) == (("bbox", "rbox", "segm"), False)


def test_only_the_task_whose_labels_differ_is_left_out(labels):
    whole = load_dataset(labels)
    rewrite_polygons(labels, lambda number: number + 1)
    dataset = load_snapshot(dump_snapshot(load_dataset(labels)))
    assert dataset.label_kinds == tuple(dataset.train.labels) == ("bbox", "rbox")
    assert [dataset.version(task) for task in dataset.label_kinds] == [
        whole.version(task) for task in dataset.label_kinds
    ]
    assert re.match("There is no segm task.*differ on 000001, ", dataset.notes[0])

    dense = whole.test.names[whole.subsets["dense_small"].argmax()]
    file = labels / f"BBox_SSDD/voc_style/Annotations/{dense}.xml"
    file.write_text(re.sub(r"<object>.*</object>", "", file.read_text(), flags=re.DOTALL))
    dataset = load_dataset(labels)
    assert (dataset.label_kinds, set(whole.subsets) - set(dataset.subsets)) == (("rbox",), {"dense_small"})

    shutil.rmtree(labels / "RBox_SSDD")
    with pytest.raises(
        DatasetError, match=f"not the official SSDD release: the bbox labels differ on {dense}"
    ):
        load_dataset(labels)


def test_other_lists_and_a_lost_training_ship_are_named(labels):
    file = labels / "BBox_SSDD/voc_style/Annotations/000002.xml"
    file.write_text(re.sub(r"<object>.*?</object>", "", file.read_text(), count=1, flags=re.DOTALL))
    with pytest.raises(DatasetError, match="the bbox labels have 2040 training ships, not 2041"):
        dump_snapshot(load_dataset(labels))
    for file in labels.glob("*/voc_style/ImageSets/Main/test_inshore.txt"):
        file.write_text("\n".join(file.read_text().split()[:39]))
    with pytest.raises(DatasetError, match="the inshore subset has 39 images, not 46"):
        load_dataset(labels)


def test_another_set_in_the_layout_cannot_pass_for_ssdd(copy):
    (copy / "dataset.json").unlink()
    with pytest.raises(DatasetError, match=r"test split has 30 images, against 232 \(it lacks 000151, "):
        load_dataset(copy)
