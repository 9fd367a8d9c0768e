import numpy as np
import pytest

from ssdd_eval.datasets import Split, load_dataset
from ssdd_eval.datasets.model import make_labels
from ssdd_eval.datasets.subsets import dense_berthed, dense_small
from ssdd_eval.errors import DatasetError


def split_of(task, images):
    size = np.full((len(images), 2), 500)
    index = [number for number, ships in enumerate(images) for _ in ships]
    labels = make_labels(task, index, [ship for ships in images for ship in ships], size)
    return Split(tuple(map(str, range(len(images)))), np.arange(len(images)), size, {task: labels})


def names(dataset, subset):
    return np.array(dataset.test.names)[dataset.subsets[subset]].tolist()


def test_dense_small_needs_eight_ships_under_1000():
    small, edge = [0, 0, 37, 27], [0, 0, 40, 25]
    assert dense_small(split_of("bbox", [[small] * 8, [small] * 7 + [edge], []])).tolist() == [
        True,
        False,
        False,
    ]


def test_dense_berthed_counts_a_touch_inshore():
    def diamond(x, y):
        return [x - 10, y, x, y - 10, x + 10, y, x, y + 10]

    touching, apart = [diamond(50, 50), diamond(70, 50)], [diamond(50, 50), diamond(61, 61)]
    split = split_of("rbox", [touching, apart, [], touching])
    assert dense_berthed(split, np.array([True, True, True, False])).tolist() == [True, False, False, False]


def test_unseen_compares_every_byte(demo, copy):
    assert set(demo.test.names) - set(names(demo, "unseen")) == {"000019", "000061"}
    twin = copy / "BBox_SSDD/voc_style/JPEGImages/000020.jpg"
    twin.write_bytes(twin.read_bytes()[:-1] + b"?")
    assert set(demo.test.names) - set(names(load_dataset(copy), "unseen")) == {"000061"}


def test_an_operator_replaces_and_adds_subsets(demo, demo_path, tmp_path):
    (tmp_path / "dense.txt").write_text("000009.jpg\n11\n")
    dataset = load_dataset(demo_path, subsets={"dense_small": tmp_path / "dense.txt", "mine": [1, "000019"]})
    assert list(dataset.subsets) == [*demo.subsets, "mine"]
    assert (names(dataset, "dense_small"), names(dataset, "mine")) == (
        ["000009", "000011"],
        ["000001", "000019"],
    )
    assert dataset.subset_rules["dense_small"] == "A list given by the operator."
    assert dataset.label_hash("bbox") == demo.label_hash("bbox")
    assert dataset.version("bbox") != demo.version("bbox")


@pytest.mark.parametrize(
    ("subsets", "message"),
    [
        ({"mine": ["000002", "ship"]}, "not in the test split: 000002, ship"),
        ({"mine": []}, "names no image"),
        ({"mine": "absent.txt"}, "absent.txt does not exist"),
        ({"all": [1]}, "cannot be replaced"),
        ({"<b>": [1]}, "cannot name a subset"),
    ],
)
def test_a_bad_list_is_refused(demo_path, subsets, message):
    with pytest.raises(DatasetError, match=message):
        load_dataset(demo_path, subsets=subsets)
