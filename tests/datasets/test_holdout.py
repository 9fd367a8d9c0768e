import pytest

from ssdd_eval.errors import DatasetError


def ships_by_name(split, task):
    labels = split.labels[task]
    numbers = labels.numbers()
    rows_by_name = zip(split.names, labels.rows_by_image(len(split.names)), strict=True)
    return {name: [(numbers[row], labels.area[row]) for row in rows] for name, rows in rows_by_name}


def test_a_holdout_parts_the_training_split_and_loses_nothing(demo):
    held = demo.holdout(["images/000010.jpg", 3, "000002"])
    assert held.test.names == ("000002", "000003", "000010")
    assert held.test.ids.tolist() == [2, 3, 10]
    assert len(held.train.names) == len(demo.train.names) - 3
    assert list(held.subsets) == ["all"]
    assert held.read_image("000003") == demo.read_image("000003")
    for task in demo.label_kinds:
        assert ships_by_name(held.test, task) | ships_by_name(held.train, task) == ships_by_name(
            demo.train, task
        )
        assert held.label_hash(task) != demo.label_hash(task)


def test_a_test_image_cannot_be_held_out(demo):
    with pytest.raises(DatasetError, match="not in the training split: 000001"):
        demo.holdout(["000001", "000002"])
