"""Detections are scored against the image that their file means, or the file is refused."""

import json
from dataclasses import replace

import numpy as np
import pytest

from ssdd_eval import DatasetError, Reading, Refusal, evaluate, load_dataset, read_predictions
from ssdd_eval.datasets import dump_snapshot, load_snapshot
from tests.evaluator.spellings import zipped

SIDE = 200


def box(image):
    """Each image's one ship, which overlaps no other image's."""
    return [10 + 30 * (image % 6), 10 + 30 * (image // 6), 20, 20]


def document(names, ids):
    images = [
        {"id": id, "file_name": f"{name}.jpg", "width": SIDE, "height": SIDE}
        for name, id in zip(names, ids, strict=True)
    ]
    return {"images": images, "annotations": [{"image_id": id, "bbox": box(at)} for at, id in enumerate(ids)]}


@pytest.fixture
def make(tmp_path):
    def dataset(names, ids, train=(), **options):
        (tmp_path / "test.json").write_text(json.dumps(document(names, ids)))
        (tmp_path / "train.json").write_text(json.dumps(document(train, range(900, 900 + len(train)))))
        return load_dataset(tmp_path, "ships", **options)

    return dataset


def coco(keys, field="image_id"):
    return [{field: key, "bbox": box(at), "score": 0.9 - at / 100} for at, key in enumerate(keys)]


def corners(at):
    x, y, width, height = box(at)
    return [x, y, x + width, y + height]


def label_line(at):
    x, y, width, height = np.divide(box(at), SIDE)
    return f"0 {x + width / 2} {y + height / 2} {width} {height} {0.9 - at / 100}\n"


BY_NAME = {
    "file_name": lambda names: coco([f"{name}.jpg" for name in names], "file_name"),
    "bare file_name": lambda names: coco(names, "file_name"),
    "image_id": lambda names: coco([f"{name}.jpg" for name in names]),
    "text": lambda names: "".join(
        f"{name} {0.9 - at / 100} {' '.join(map(str, corners(at)))}\n" for at, name in enumerate(names)
    ).encode(),
    "YOLO": lambda names: zipped({f"{name}.txt": label_line(at) for at, name in enumerate(names)}),
    "memory": lambda names: {
        name: {"boxes": [corners(at)], "scores": [0.9 - at / 100]} for at, name in enumerate(names)
    },
    "document": lambda names: (
        document(names, range(50, 50 + len(names))) | {"annotations": coco(range(50, 50 + len(names)))}
    ),
}
NUMBERS = list(range(1, 13))
PADDED, PLAIN, LETTERED = ([form.format(number) for number in NUMBERS] for form in ("{:06}", "{}", "P{:04}"))


def id_map(names, ids):
    return json.dumps(document(names, ids)).encode()


def ap(predictions, dataset, **options):
    return evaluate(predictions, dataset, bootstrap=0, **options).subsets["all"]["AP"]


@pytest.mark.parametrize("names", [PADDED, PLAIN])
@pytest.mark.parametrize("form", BY_NAME)
def test_a_name_is_never_an_id(make, form, names):
    with pytest.raises(Refusal, match="outside the test split"):
        ap(BY_NAME[form](names), make(LETTERED, NUMBERS))


def test_a_name_in_an_id_map_is_never_an_id(make):
    with pytest.raises(Refusal, match="outside the test split"):
        ap(coco(range(12)), make(LETTERED, NUMBERS), id_map=id_map(PADDED, range(12)))


@pytest.mark.parametrize("form", ["bare file_name", "text", "YOLO", "memory"])
def test_names_are_not_looked_up_among_an_id_maps_ids(make, form):
    dataset = make(PLAIN, NUMBERS)
    assert ap(BY_NAME[form](PLAIN), dataset, id_map=id_map(PLAIN, NUMBERS[::-1])) == pytest.approx(1)


@pytest.mark.parametrize("form", ["text", "YOLO"])
def test_an_id_map_explains_text_files_that_hold_its_ids(make, form):
    dataset = make(LETTERED, range(100, 112))
    assert ap(BY_NAME[form](PLAIN), dataset, id_map=id_map(LETTERED, NUMBERS)) == pytest.approx(1)


@pytest.mark.parametrize("form", BY_NAME)
def test_a_name_without_its_zeros_is_still_that_name(make, form):
    assert ap(BY_NAME[form](PLAIN), make(PADDED, NUMBERS[::-1])) == pytest.approx(1)


@pytest.mark.parametrize("ids", [NUMBERS[::-1], [2, 1, *NUMBERS[2:]], list(range(12))])
@pytest.mark.parametrize("kind", [int, str])
def test_ids_that_are_the_names_numbers_are_refused_and_true_ids_are_scored(make, ids, kind):
    dataset = make(PADDED, ids)
    assert ap(coco(map(kind, ids)), dataset) == pytest.approx(1)
    with pytest.raises(Refusal, match="numbers in the images' names"):
        ap(coco(map(kind, NUMBERS)), dataset)


def test_the_names_numbers_are_not_read_through_an_id_map(make):
    with pytest.raises(Refusal, match="numbers in the images' names"):
        ap(coco(NUMBERS), make(PADDED, NUMBERS), id_map=id_map(PADDED, NUMBERS[::-1]))


def test_ids_as_text_are_not_taken_for_equal_names(make):
    dataset = make(PLAIN, NUMBERS[::-1])
    assert ap(coco(PLAIN), dataset) == pytest.approx(1)
    with pytest.raises(Refusal, match="look like ids"):
        ap(coco(PLAIN[::-1]), dataset)


def test_an_id_as_text_must_be_in_the_id_map(make):
    with pytest.raises(Refusal, match="not among the images"):
        ap(coco(PLAIN), make(LETTERED, NUMBERS), id_map=id_map(LETTERED[:6], NUMBERS[:6]))


@pytest.mark.parametrize("names", [["a", "A", "b"], ["1", "01", "b"], ["a_jpg.rf.0f", "a_jpg.rf.1e", "b"]])
@pytest.mark.parametrize("form", BY_NAME)
def test_images_with_similar_names_stay_apart(make, form, names):
    assert ap(BY_NAME[form](names), make(names, [3, 2, 1])) == pytest.approx(1)


@pytest.mark.parametrize(
    ("test", "train", "written"),
    [(["ab", "AB"], [], ["Ab"]), (["a", "b"], ["A"], ["A", "b"]), (["a", "b"], [], ["a", "A"])],
)
def test_letter_case_is_ignored_only_where_one_image_can_be_meant(make, test, train, written):
    dataset = make(test, [1, 2], train)
    with pytest.raises(Refusal, match=r"outside the test split|letter case"):
        ap(coco(written, "file_name"), dataset)


def test_an_id_map_may_not_make_two_images_one(make):
    augmented = ["a_jpg.rf.0f", "a_jpg.rf.1e"]
    with pytest.raises(Refusal, match="'a' two ids"):
        ap(coco([7, 8]), make(["a", "b"], [1, 2]), id_map=id_map(augmented, [7, 8]))


def test_a_subset_keeps_similar_names_apart(make):
    names = ["1", "01", "02"]
    assert make(names, [1, 2, 3], subsets={"some": ["1", 2]}).subsets["some"].tolist() == [True, False, True]
    with pytest.raises(DatasetError, match="not in the test split: 001"):
        make(names, [1, 2, 3], subsets={"some": ["001"]})


def test_an_entry_stored_by_the_first_release_keeps_its_score(make):
    stored = Reading.from_dict({"format": "coco", "convention": "xywh", "description": "COCO results JSON"})
    for names, ids, predictions, score, doubted in (
        (PADDED, NUMBERS, coco(NUMBERS), 1, False),
        (LETTERED, NUMBERS, coco(PADDED, "file_name"), 1, True),
        (PADDED, NUMBERS[::-1], coco(NUMBERS), 0, False),
        (["a", "A"], [1, 2], coco(["a", "A"], "file_name"), 51 / 101 / 2, True),
    ):
        dataset = make(names, ids)
        report = evaluate(
            read_predictions(predictions, dataset, "bbox", reading=stored), dataset, bootstrap=0
        )
        assert report.subsets["all"]["AP"] == pytest.approx(score)
        assert any("wrong images" in warning for warning in report.warnings) == doubted


def without_last(make, names, ids):
    return replace(make(names[:-1], ids[:-1]), withdrawn={names[-1]: ids[-1]})


@pytest.mark.parametrize("form", [*BY_NAME, "ids", "id map"])
def test_detections_on_a_withdrawn_image_are_dropped(make, form):
    predictions = BY_NAME[form](PADDED) if form in BY_NAME else coco(NUMBERS if form == "ids" else range(12))
    options = {"id_map": id_map(PADDED, range(12))} if form == "id map" else {}
    reading = read_predictions(predictions, make(PADDED, NUMBERS), "bbox", **options).reading
    first_release = Reading.from_dict(
        {"format": reading.format, "convention": reading.convention, "description": ""}
    )
    corrected = without_last(make, PADDED, NUMBERS)
    for stored in (None, reading, first_release):
        read = read_predictions(predictions, corrected, "bbox", reading=stored, **options)
        assert ap(read, corrected) == pytest.approx(1)
        assert read.warnings == [
            "Detections on images withdrawn from the test split ('000012') were dropped: 1."
        ]


def test_a_withdrawn_image_is_not_taken_for_another(make):
    assert ap(coco(["a", "b", "A"]), without_last(make, ["a", "b", "A"], [1, 2, 3])) == pytest.approx(1)
    renumbered = without_last(make, ["a", "b", "c"], [1, 2, 2])
    assert ap(coco(["a", "b", "c"]), renumbered) == pytest.approx(1)
    with pytest.raises(Refusal, match="id 2 has meant 'b' and 'c'"):
        ap(coco([1, 2]), renumbered)


def test_an_entry_with_only_withdrawn_images_scores_0_and_is_refused_when_new(make):
    predictions = json.dumps(coco([12])).encode()
    reading = read_predictions(predictions, make(PADDED, NUMBERS), "bbox").reading
    corrected = without_last(make, PADDED, NUMBERS)
    assert ap(read_predictions(predictions, corrected, "bbox", reading=reading), corrected) == 0
    with pytest.raises(Refusal, match="withdrawn"):
        ap(predictions, corrected)


def test_withdrawn_images_are_in_no_version_and_no_snapshot(make):
    corrected, plain = without_last(make, PADDED, NUMBERS), make(PADDED[:-1], NUMBERS[:-1])
    assert corrected.version("bbox") == plain.version("bbox")
    assert load_snapshot(dump_snapshot(corrected)).withdrawn == {}
