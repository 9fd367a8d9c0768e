"""Files for a dataset that has several classes, ids that are texts, or its own cap."""

from dataclasses import replace

import numpy as np
import pytest

from ssdd_eval import Refusal, SSDDError, evaluate, read_predictions, to_file
from ssdd_eval.datasets.model import Category
from tests.evaluator.spellings import zipped

NAMES = ("car", "ship", "tank")
FROM_ONE, FROM_ZERO = Category("ship", 2, 1, NAMES), Category("ship", 1, 1, NAMES)
SPARSE, UNNUMBERED = Category("ship", 9, 1, NAMES), Category("ship", None, None, NAMES)
BOX = {"image_id": 1, "score": 0.5, "bbox": [10, 10, 20, 20]}


# Each writes a row for each category. The score tells its position, in tenths.
def coco(*categories):
    return [BOX | {"category_id": category, "score": at / 10} for at, category in enumerate(categories)]


def yolo(*categories):
    return zipped(
        {"000001.txt": "".join(f"{c} 0.5 0.5 0.1 0.1 {at / 10}\n" for at, c in enumerate(categories))}
    )


def text(*categories):
    return zipped({"000001.txt": "".join(f"{c} {at / 10} 1 1 9 9\n" for at, c in enumerate(categories))})


def array(*categories):
    return {"000001": np.array([[1, 1, 9, 9, at / 10, c] for at, c in enumerate(categories)])}


def labelled(*categories):
    count = len(categories)
    return {
        "000001": {"boxes": [[1, 1, 9, 9]] * count, "scores": np.arange(count) / 10, "labels": categories}
    }


@pytest.mark.parametrize(
    ("chosen", "source"),
    [
        (FROM_ONE, coco(1, 2)),
        (FROM_ONE, coco(0, 1, 2)),
        (FROM_ZERO, coco(0, 1)),
        (FROM_ZERO, coco(1, 2, 3)),
        (SPARSE, coco(2, 9)),
        (SPARSE, labelled(2, 9)),
        (FROM_ONE, yolo(2, 1)),
        (FROM_ONE, array(2, 1)),
        (FROM_ONE, labelled(3, 2)),
        (FROM_ONE, text(0, 1)),
        (UNNUMBERED, text("car", "Ship")),
        (UNNUMBERED, labelled("car", "ship")),
    ],
)
def test_only_the_chosen_class_is_scored(demo, chosen, source):
    dataset = replace(demo, category=chosen)
    for given in (source, to_file(source)):
        assert read_predictions(given, dataset, "bbox").score.tolist() == [0.1]


@pytest.mark.parametrize(
    ("chosen", "source", "message"),
    [
        (FROM_ZERO, coco(1, 2), "may be 1 or 2"),
        (FROM_ONE, labelled(1, 2), "may be 1 or 2"),
        (UNNUMBERED, coco(1, 2), "have only names"),
        (FROM_ONE, text("car", "tank"), "None of the file's categories"),
        (FROM_ONE, coco(1, 2, None), "Row 3 has no category"),
    ],
)
def test_an_unclear_class_is_refused(demo, chosen, source, message):
    with pytest.raises(Refusal, match=message):
        read_predictions(source, replace(demo, category=chosen), "bbox")


def test_a_file_of_one_class_is_kept_whole(demo):
    for category, is_doubted in ((0, False), (1, False), (2, False), (3, True), ("car", True)):
        read = read_predictions(coco(category, category), replace(demo, category=FROM_ONE), "bbox")
        assert (len(read), "only category" in read.warnings[0]) == (2, is_doubted)


def test_an_id_that_is_a_text_comes_before_a_name(demo):
    text_ids = ("scene-a", "000001", *(f"scene-{at}" for at in range(28)))
    dataset = replace(demo, test=replace(demo.test, text_ids=text_ids))
    for key, value, image in (
        ("image_id", "scene-a", 0),
        ("image_id", "000001", 1),
        ("file_name", "000001", 0),
    ):
        assert read_predictions([BOX | {key: value}], dataset, "bbox").image.tolist() == [image]
    assert read_predictions({"scene-0": np.array([[1, 1, 9, 9, 1]])}, dataset, "bbox").image.tolist() == [2]


def test_the_datasets_own_cap(demo):
    read = read_predictions(coco(1, 1, 1), replace(demo, max_detections=2), "bbox")
    assert read.score.tolist() == [0.2, 0.1] and "past the best 2 " in read.warnings[-1]
    with pytest.raises(SSDDError, match="Read the file again"):
        evaluate(read, demo)
