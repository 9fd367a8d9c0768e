"""A model's arrays are scored without a file, and exactly as the file that `submit` makes of them."""

import math
import os
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from ssdd_eval import evaluate, read_predictions, to_file
from ssdd_eval.reading.memory.masks import MaskEncoder
from tests.evaluator.refusals import check_refused_alike
from tests.evaluator.spellings import detections

SEEDS = range(int(os.environ.get("SSDD_TEST_SEEDS", 10)))
BOX = [10.0, 10.0, 30.0, 30.0]
SHAPE = (262, 357)  # of the demo set's image 000001
KEYS = [
    lambda name: name,
    lambda name: Path("images", f"{name}.jpg"),
    lambda name: f"{name}.jpg".encode(),
    int,
    np.int64,
    float,
]
MASKS = [
    lambda d: d.pixels,
    lambda d: d.pixels.astype(bool),
    lambda d: np.ascontiguousarray(d.pixels * np.float16(0.4) + np.float16(0.3))[None],
    lambda d: coco_mask.encode(d.pixels),
    lambda d: {"size": np.array(d.size[::-1]), "counts": d.runs},
]


def random_outputs(dataset, task, rng):
    """In any of the accepted types, with tied scores, empty images, and one that is over the limit."""
    found = detections(dataset, task, rng.integers(100), ships=25)
    found += found[:1] * rng.choice([0, 110])
    dtype, with_angle = rng.choice([np.float32, np.float64]), rng.random() < 0.5
    outputs = {}
    for name in rng.permutation(dataset.test.names).tolist():
        own = [d for d in found if d.name == name]
        parts = {"scores": np.array([rng.choice([d.score, rng.random()]) for d in own], dtype)}
        if task == "rbox":
            boxes = [[*d.cxcywh, d.angle] if with_angle else np.reshape(d.corners, (4, 2)) for d in own]
        else:
            boxes = [d.xyxy for d in own]
        parts["boxes"] = np.array(boxes, dtype)
        if task == "segm":
            parts["masks"] = [rng.choice(MASKS)(d) for d in own]
        outputs[rng.choice(KEYS)(name)] = parts | {"labels": [1] * len(own)}
    return outputs


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("task", ["bbox", "rbox", "segm"])
def test_the_uploaded_file_gets_exactly_the_same_report(demo, task, seed):
    outputs = random_outputs(demo, task, np.random.default_rng(seed))
    direct, uploaded = (read_predictions(source, demo, task) for source in (outputs, to_file(outputs, task)))
    assert direct.reading == uploaded.reading
    assert direct.score.tolist() == uploaded.score.tolist()
    rows = range(len(direct))
    assert list(map(direct.shapes.identity, rows)) == list(map(uploaded.shapes.identity, rows))
    report = evaluate(direct, demo, task, bootstrap=5).to_dict()
    assert report == evaluate(uploaded, demo, task, bootstrap=5).to_dict()
    assert report["subsets"]["all"]["AP"] > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_masks_are_encoded_as_pycocotools_encodes_them(demo, seed):
    rng = np.random.default_rng(seed)
    masks = np.zeros((6, *SHAPE), bool)
    masks[1] = True
    masks[2, 0, 0] = masks[3, -1, -1] = True
    left, right = np.sort(rng.integers(0, SHAPE[1], 2))
    masks[4, :, left:right] = True
    masks[5] = masks[4] & (rng.random(SHAPE) < 0.5)
    masks[2, -1, 4] = masks[2, 0, 5] = masks[3, -1, 9] = (
        True  # where a run goes on in the next column, or not
    )
    expected = [coco_mask.encode(np.asfortranarray(mask, np.uint8))["counts"] for mask in masks]
    for given in (masks, list(masks), masks * np.uint8(255), masks[:, None] * np.float32(0.4) + 0.3):
        read = read_predictions({"000001": {"masks": given, "scores": -np.arange(6)}}, demo, "segm")
        assert list(read.shapes.counts) == expected


def with_second(**parts):
    """The second image's second detection is the one in question."""
    good = {"boxes": [BOX, BOX], "scores": [0.9, 0.8]}
    return {"000009": good, "000001": good | parts}


def masks(*given):
    return {"000001": {"masks": [np.ones(SHAPE), *given], "scores": [0.9, 0.8]}}


SECOND = "The detection at index 1 of the image '000001'"
REFUSED = {
    f"{SECOND} holds NaN": ("bbox", with_second(scores=[0.9, math.nan])),
    f"{SECOND} holds NaN or an infinite": ("bbox", with_second(boxes=[BOX, [1, 1, math.inf, 2]])),
    f"{SECOND} has a negative width": ("bbox", with_second(boxes=[BOX, [9, 9, 5, 20]])),
    f"{SECOND} lies over the limit": ("bbox", with_second(boxes=[BOX, [9, 9, 1e5, 20]])),
    rf"{SECOND} has a mask of size \[64, 64\]": ("segm", masks(np.ones((64, 64)))),
    f"{SECOND} has RLE counts that": ("segm", masks({"size": SHAPE, "counts": b"55"})),
    "image '000001'.*mask at index 1 holds logits": ("segm", masks(np.full(SHAPE, -3.0))),
    "image '000001'.*mask at index 1 is not RLE": ("segm", masks({"counts": "55"})),
    "image '000001'.*mask at index 1 has the shape": ("segm", masks(np.ones((2, *SHAPE)))),
    r"image '000001'.*boxes and the scores differ in length \(1 and 2\)": ("bbox", with_second(boxes=[BOX])),
    "image '000001'.*a box has 6 numbers": ("bbox", with_second(boxes=np.ones((2, 6)))),
    "image '000001'.*neither boxes nor masks": ("bbox", with_second(boxes=None)),
    "image '000001'.*no scores": ("bbox", with_second(scores=None)),
    "'000001' has boxes of 5 numbers, but '000009' has boxes of 4": (
        "bbox",
        with_second(boxes=np.ones((2, 5))),
    ),
    "image None cannot be read": ("bbox", {None: {"boxes": [BOX], "scores": [1]}}),
    "index 0 of the image 'P3' names an image outside": ("bbox", {"P3": ([BOX], [1])}),
    "several categories": ("bbox", with_second(labels=[0, 1])),
    'holds boxes.*task="bbox"': ("segm", with_second()),
    'holds masks.*task="segm"': ("rbox", masks(np.ones(SHAPE))),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_the_image_and_is_the_same_for_an_upload(demo, message):
    task, outputs = REFUSED[message]
    check_refused_alike(outputs, demo, task, message)


@pytest.mark.parametrize("seed", range(10))
def test_masks_of_any_shape_and_layout_in_memory_are_encoded_alike(seed, monkeypatch):
    monkeypatch.setattr("ssdd_eval.reading.memory.masks.CHANGES_AT_ONCE", 100)
    rng, encoder, expected = np.random.default_rng(seed), MaskEncoder(), []
    for axes in permutations(range(3)):
        for dtype in (bool, np.uint8, np.int64, np.float16):
            shape = rng.choice([1, 2, 3, 8, 17], 3)
            values = (rng.random(shape) < rng.choice([0, 0.05, 0.5, 1])) * rng.integers(1, 256, shape)
            stack = values.astype(dtype).transpose(axes)[:, :: rng.choice([1, 1, -1, 2])]
            encoded = [coco_mask.encode(np.asfortranarray(mask != 0, np.uint8)) for mask in stack]
            expected += [(tuple(rle["size"]), rle["counts"].decode()) for rle in encoded]
            mixed = [encoded[at] if at % 2 else mask for at, mask in enumerate(stack)]
            assert encoder.add(mixed if rng.random() < 0.3 else stack) == len(stack)
            stack[:] = 1  # as a runtime that reuses its output does
    assert [(rle.size, rle.counts) for rle in encoder.encoded()] == expected
