"""Reading without labels, and scoring on one part of the test images."""

import json
from dataclasses import replace

import numpy as np
import pytest

from ssdd_eval import TASKS, DatasetError, Refusal, evaluate, read_predictions
from ssdd_eval.datasets import dump_snapshot, load_snapshot
from ssdd_eval.datasets.model import make_labels
from ssdd_eval.datasets.parts import cut, draw_public
from ssdd_eval.scoring.pixel_report import labelled_pixels
from tests.evaluator import oracle
from tests.evaluator.generated import DETECTION_TASKS, generate

KINDS = ("bbox", "rbox", "segm")


@pytest.fixture(scope="module")
def public(demo):
    return draw_public(demo.test.names, "secret", 0.4)


@pytest.fixture(scope="module")
def parts(demo, public):
    return [load_snapshot(dump_snapshot(part)) for part in cut(demo, public, KINDS)]


def with_fewer_ships(dataset, images):
    """These images keep only their first ship."""
    labels = {}
    for kind, old in dataset.test.labels.items():
        rows = [
            row
            for image, ships in enumerate(old.rows_by_image(len(images)))
            for row in (ships[:1] if images[image] else ships)
        ]
        numbers = old.numbers()
        kept = [numbers[row] for row in rows]
        labels[kind] = make_labels(kind, old.image[rows], kept, dataset.test.size, old.area[rows])
    return replace(dataset, test=replace(dataset.test, labels=labels))


def answer(source, dataset, task, **options):
    try:
        predictions = read_predictions(source, dataset, task, **options)
    except Refusal as refusal:
        return str(refusal)
    return predictions.reading, predictions.warnings, predictions.digest


def boxes(demo, change):
    rows = json.loads(TASKS["bbox"].sample(demo))
    return [row | {"bbox": change(*row["bbox"])} for row in rows]


@pytest.mark.parametrize("task", DETECTION_TASKS)
def test_each_part_scores_as_pycocotools_on_its_images(task):
    case = generate(1, task)
    public = draw_public(case.dataset.test.names, "secret", 0.5)
    for part in cut(case.dataset, public, [task]):
        stored, threshold = load_snapshot(dump_snapshot(part)), "best"
        report = evaluate(case.rows, stored, task, bootstrap=0)
        for name, chosen in part.subsets.items():
            metrics, _ = oracle.metrics(
                task, oracle.images_of(part, chosen), case.ships, case.rows, threshold
            )
            threshold = metrics["F1_threshold"]
            assert report.subsets[name] == pytest.approx(metrics, abs=1e-9)


def test_the_pixels_of_a_part_are_those_of_its_images(demo, public, parts):
    masks = TASKS["semantic"].sample(demo)
    whole = evaluate(masks, replace(demo, subsets={"all": public, "rest": ~public}), "semantic", bootstrap=0)
    scores = [evaluate(masks, part, "semantic", bootstrap=0).subsets["all"] for part in parts]
    assert scores == list(whole.subsets.values())


def test_the_public_snapshot_is_the_same_whatever_the_private_labels(demo, public):
    other = with_fewer_ships(demo, ~public)
    other = replace(
        other,
        test=other.test.of_kinds(["bbox"]),
        subsets={name: images & (public | (name == "all")) for name, images in demo.subsets.items()},
        notes=("There is no segm task: 3 ships lack such a label.",),
        truncated=True,
    )
    del other.subsets["dense_berthed"]  # it needs rotated boxes
    other.subsets["secret"] = ~public
    (one, one_private), (two, two_private) = (cut(dataset, public, ["bbox"]) for dataset in (demo, other))
    assert dump_snapshot(one) == dump_snapshot(two)
    assert one_private.label_hash("bbox") != two_private.label_hash("bbox")


@pytest.mark.parametrize("task", TASKS)
def test_a_report_says_the_same_of_a_file_on_either_part(demo, parts, task):
    data = TASKS[task].sample(demo)
    one, other = (evaluate(data, part, task, bootstrap=0, threshold=2).to_dict() for part in parts)
    for key in ("read_as", "warnings", "detections", "predictions"):
        assert one.get(key) == other.get(key)
    assert one["labels"] != other["labels"]


def test_files_that_the_labels_give_away_are_read_alike(demo, parts):
    inverted = {
        name: ~bitmap.pixels()
        for name, bitmap in zip(demo.test.names, labelled_pixels(demo.test), strict=True)
    }
    files = [
        ("bbox", boxes(demo, lambda x, y, w, h: [x + w / 2, y + h / 2, w, h])),
        ("bbox", boxes(demo, lambda x, y, w, h: [4, 4, 3, 3])),
        ("semantic", inverted),
    ]
    hidden = replace(demo, labels_hidden=True)
    others = [with_fewer_ships(hidden, demo.subsets["all"]), *parts]
    for task, source in files:
        blind = answer(source, hidden, task)
        assert blind != answer(source, demo, task)
        assert [answer(source, other, task) for other in others] == [blind] * 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x, y, w, h: [x, y, x + w, y + h], "look like xyxy.*centres outside the image"),
        (lambda x, y, w, h: [x / 3, y / 3, (x + w) / 3, (y + h) / 3], "look like xyxy.*In every row"),
        (lambda x, y, w, h: [x / 999, y / 999, w / 999, h / 999], "normalised"),
        (lambda x, y, w, h: [3 * x, 3 * y, w, h], "wholly outside"),
    ],
)
def test_what_is_impossible_as_read_is_still_refused(demo, parts, change, cause):
    with pytest.raises(Refusal, match=cause):
        read_predictions(boxes(demo, change), parts[0], "bbox")


def test_ids_that_also_fit_the_names_get_a_warning(demo):
    swapped = replace(demo, labels_hidden=True, test=replace(demo.test, names=demo.test.names[::-1]))
    by_id = boxes(demo, lambda *box: box)
    assert any("both as ids" in warning for warning in read_predictions(by_id, swapped, "bbox").warnings)


@pytest.mark.parametrize("task", TASKS)
def test_the_sample_file_holds_no_information(demo, parts, task):
    sample = TASKS[task].sample(replace(demo, labels_hidden=True))
    assert {TASKS[task].sample(part) for part in parts} == {sample}
    report = evaluate(sample, parts[1], task, bootstrap=0)
    assert report.subsets["all"][report.ranking_metric.key] < 0.1


def test_the_draw_depends_on_the_secret_and_stays_when_images_change():
    names = [f"{number}" for number in range(200)]
    public = draw_public(names, "one", 0.3)
    assert public.sum() == 60
    assert not np.array_equal(public, draw_public(names, "two", 0.3))
    assert np.array_equal(public[::-1], draw_public(names[::-1], "one", 0.3))
    more = draw_public([*names[50:], *"abcdefghij"], "one", 0.3, dict(zip(names, public, strict=True)))
    assert np.array_equal(more[:150], public[50:])


def test_a_part_needs_a_ship(demo):
    with pytest.raises(DatasetError, match="private part of demo has no ship"):
        cut(demo, demo.subsets["all"], ["bbox"])
