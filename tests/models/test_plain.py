import math

import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pytest import approx

from ssdd_eval import evaluate
from ssdd_eval.running import run_model
from ssdd_eval.running.images import resize
from ssdd_eval.running.model import Model
from tests.models.graphs import brightest_of_three, build, constant

BLANK = np.zeros((40, 80), np.uint8)
FIXED = "float[1, 3, 40, 40] image"  # the image is halved, and lies in the rows from 10 to 30


def masks_of(found):
    return [coco_mask.decode(rle).astype(bool) for rle in found.checked_masks().rles()]


def patch(shape, rows, columns):
    mask = np.zeros(shape, bool)
    mask[slice(*rows), slice(*columns)] = True
    return mask


@pytest.mark.parametrize(("kind", "colour"), [("uint8", True), ("float", False), ("float16", True)])
@pytest.mark.parametrize(
    "axes", ["1,3,H,W", "B,1,H,W", "3,H,W", "1,H,W", "H,W", "1,H,W,3", "H,W,3", "H,W,1", "1,3,2,4", "2,4,3"]
)
def test_the_pixels_arrive_raw_in_every_form_of_input(kind, axes, colour):
    body = """
        levels = Cast <to = 1> (image)
        flat = Reshape(levels, all)
        scores = Add(flat, one)
        count = Shape(flat)
        index = Squeeze(count)
        stop = Cast <to = 1> (index)
        order = Range(zero, stop, one)
        column = Reshape(order, tall)
        boxes = Add(column, corners)
    """
    weights = {"all": [-1], "tall": [-1, 1], "zero": 0.0, "one": 1.0, "corners": [0.0, 0, 1, 1]}
    pixels = np.arange(10, 250, 10, dtype=np.uint8).reshape(2, 4, 3)
    grey = np.rint(pixels @ [0.299, 0.587, 0.114]).astype(np.uint8)
    found = Model(build(body, f"{kind}[{axes}] image", weights=weights), "bbox").run(
        pixels if colour else grey
    )

    expected = grey if "3" not in axes else pixels if colour else np.dstack([grey] * 3)
    if expected.ndim == 3 and not axes.endswith("3"):
        expected = expected.transpose(2, 0, 1)
    arrived = np.array(found.scores)[np.argsort([box[0] for box in found.boxes])] - 1
    assert arrived * (1 if kind == "uint8" else 255) == approx(expected.ravel(), abs=0.1)


@pytest.mark.parametrize(
    ("task", "given", "expected"),
    [
        ("bbox", [[5, 15, 45, 20]], [10, 10, 80, 20]),
        ("bbox", [[[5, 15, 10, 20]]], [10, 10, 20, 20]),
        ("rbox", [[20, 20, 10, 4, 0.5]], [40, 20, 20, 8, 0.5]),
        ("rbox", [[0, 10, 5, 10, 5, 15, 0, 15]], [0, 0, 10, 0, 10, 10, 0, 10]),
        ("rbox", [[[0, 10], [5, 10], [5, 15], [0, 15]]], [0, 0, 10, 0, 10, 10, 0, 10]),
    ],
)
def test_boxes_are_mapped_back_from_a_fixed_size(task, given, expected):
    model = Model(constant({"boxes": np.array(given, float), "scores": [0.5]}, FIXED), task)
    assert model.run(BLANK).boxes == [approx(expected)]


def test_the_best_hundred_are_kept_without_padding_and_untouched():
    scores = np.arange(150) / 256
    boxes = np.array([[-3, 0, 90 + row, 9.0] for row in range(150)])
    found = Model(constant({"boxes": boxes, "scores": scores, "labels": [1] * 150}), "bbox").run(BLANK)
    assert (found.scores, found.boxes) == (scores[:49:-1].tolist(), boxes[:49:-1].tolist())
    assert len(Model(constant({"boxes": boxes[:3], "scores": scores[:3]}), "bbox").run(BLANK).scores) == 2


def test_each_task_takes_its_own_outputs():
    outputs = {
        "boxes": [[1.0, 2, 3, 4]],
        "scores": [0.25],
        "rotated_boxes": [[1.0, 2, 3, 4, 0]],
        "rotated_scores": [0.5],
        "masks": [patch((40, 80), (2, 4), (1, 3))],
        "mask_scores": [0.75],
    }
    scores = [
        Model(constant(outputs), task).run(BLANK).scores for task in ("bbox", "rbox", "segm", "semantic")
    ]
    assert scores == [[0.25], [0.5], [0.75], [0.75]]


@pytest.mark.parametrize(
    "form", [lambda m: m[None], lambda m: m[None, None] * 1.0, lambda m: m[None].astype(np.uint8) * 255]
)
def test_masks_are_mapped_back_from_a_fixed_size(form):
    given = form(patch((40, 40), (5, 20), (30, 40)))
    [mask] = masks_of(Model(constant({"masks": given, "scores": [0.5]}, FIXED), "segm").run(BLANK))
    assert (mask == patch((40, 80), (0, 20), (60, 80))).all()


@pytest.mark.parametrize(
    "form",
    [
        lambda ship: ship,
        lambda ship: ship[None].astype(np.int64),
        lambda ship: ship[None, None] * 0.8 + 0.1,
        lambda ship: np.stack([~ship, ship])[None] * 6.0 - 3,
        lambda ship: np.dstack([~ship, ship]) * 1.0,
    ],
)
@pytest.mark.parametrize("fixed", [False, True])
def test_one_mask_for_the_whole_image(form, fixed):
    expected = patch((40, 80), (0, 20), (0, 80))
    data = (
        constant({"masks": form(patch((40, 40), (0, 20), (0, 40)))}, FIXED)
        if fixed
        else constant({"masks": form(expected)})
    )
    [mask] = masks_of(Model(data, "semantic").run(BLANK))
    assert (mask == expected).all()


def test_a_semantic_model_scores_as_its_arrays_do_at_the_given_threshold(demo, demo_pixels):
    data = build("masks = Identity(image)", "float[1, 1, H, W] image", "float[1, 1, H, W] masks")
    run = run_model(data, demo, "semantic", threshold=0.7, cores=2)
    arrays = {name: pixels / 255 > 0.7 for name, pixels in zip(demo.test.names, demo_pixels, strict=True)}
    ours, direct = (evaluate(each, demo, "semantic", bootstrap=0) for each in (run.predictions, arrays))
    assert ours.subsets == direct.subsets and ours.subsets["all"]["IoU"] > 0.1


def test_a_fixed_batch_gives_each_image_its_own_answer_and_its_share_of_the_work():
    model = Model(brightest_of_three(), "bbox")
    found = [model.run(BLANK + 51), *model.run_together(BLANK + level for level in (255, 102, 204))]
    assert [each.scores[0] for each in found] == approx([0.2, 1, 0.4, 0.8])
    assert [each.flops for each in found] == approx([2 * 40 * 80] * 4)


def test_a_fixed_batch_is_run_once_for_as_many_images(demo, monkeypatch):
    sizes, run_together = [], Model.run_together

    def counted(self, images):
        sizes.append(len(found := run_together(self, images)))
        return found

    monkeypatch.setattr(Model, "run_together", counted)
    monkeypatch.setattr("ssdd_eval.running.model.warm_up", lambda: None)
    run_model(brightest_of_three(), demo, cores=2)
    assert (sum(sizes), len(sizes)) == (len(demo.test.names), math.ceil(len(demo.test.names) / 3))


def test_images_are_resized_as_by_opencv():
    cv2 = pytest.importorskip("cv2")
    random = np.random.default_rng(0)
    for _ in range(20):
        height, width, rows, columns = random.integers(1, 300, 4).tolist()
        pixels = random.integers(0, 256, (height, width), np.uint8)
        differences = resize(pixels, (rows, columns)) - cv2.resize(pixels, (columns, rows)).astype(int)
        assert np.abs(differences).max() <= 1 and np.abs(differences).mean() < 0.02
