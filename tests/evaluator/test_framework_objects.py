"""What a framework returns is scored as it is, and as the file that `submit` makes of it."""

import os
import random
from collections import Counter
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from ssdd_eval import Refusal, SSDDError, evaluate, read_predictions, to_file
from ssdd_eval.reading.memory.masks import from_letterbox
from tests.evaluator.frameworks import ITEMS, TABLES, VALUES, Tensor, supervision, ultralytics
from tests.evaluator.refusals import check_refused_alike
from tests.evaluator.spellings import SPELLINGS, detections, plain

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # pycocotools' decode
ROUNDS = int(os.environ.get("SSDD_TEST_SEEDS", 10))
BOX = [10.0, 10.0, 30.0, 30.0]


def numbers(source, dataset, task):
    return evaluate(source, dataset, task, bootstrap=0).subsets["all"]


@cache
def sample(dataset, task):
    """A few images' detections, an image with none first, and their scores as a JSON file."""
    found = detections(dataset, task, 0, ships=6)
    by_image = {
        name: [d for d in found if d.name == name]
        for name in (dataset.test.names[-1], *{d.name for d in found})
    }
    expected = numbers(plain(next(iter(SPELLINGS[task].values()))(found)[0]), dataset, task)
    assert expected["AP"] > 0
    return by_image, pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("kind", ITEMS)
@pytest.mark.parametrize("task", SPELLINGS)
def test_a_list_or_a_stream_of_outputs_that_name_their_images(demo, task, kind):
    by_image, expected = sample(demo, task)
    items = [ITEMS[kind](name, found, task) for name, found in by_image.items()]
    assert numbers(items, demo, task) == expected
    assert numbers(to_file(iter(items), task), demo, task) == expected


@pytest.mark.parametrize(
    ("task", "kind"),
    [(task, kind) for task in SPELLINGS for kind in VALUES | (TABLES if task != "segm" else {})],
)
def test_a_mapping_of_names_to_outputs(demo, task, kind):
    by_image, expected = sample(demo, task)
    outputs = {name: (VALUES | TABLES)[kind](found, task) for name, found in by_image.items()}
    assert numbers(outputs, demo, task) == expected
    assert numbers(to_file(outputs, task), demo, task) == expected


def test_one_array_as_pycocotools_takes_it(demo):
    by_image, expected = sample(demo, "bbox")
    array = np.array([[d.id, *d.box, d.score, 1] for found in by_image.values() for d in found])
    assert numbers(array, demo, "bbox") == numbers(to_file(array), demo, "bbox") == expected


def test_instance_masks_are_joined_for_the_semantic_task(demo):
    by_image, _ = sample(demo, "segm")
    results = [ultralytics(name, found, "segm") for name, found in by_image.items()]
    expected = numbers(to_file(results, "segm"), demo, "semantic")
    assert expected["IoU"] > 0
    assert numbers(iter(results), demo, "semantic") == expected
    assert numbers(to_file(results, "semantic"), demo, "semantic") == expected


def test_one_images_results_alone(demo):
    name, found = list(sample(demo, "bbox")[0].items())[1]
    assert len(read_predictions(ultralytics(name, found, "bbox"), demo, "bbox")) == len(found)


@pytest.mark.parametrize(
    ("size", "padded", "fitted"),
    [
        ((26, 37), (64, 64), np.s_[9:54, :]),
        ((101, 60), (32, 32), np.s_[:, 6:25]),
        ((20, 32), (32, 32), np.s_[6:26, :]),
    ],
)
def test_masks_of_the_networks_input_are_resized_as_pytorch_does(size, padded, fitted):
    torch = pytest.importorskip("torch")
    masks = np.zeros((3, *padded), np.uint8)
    masks[0] = np.random.default_rng(0).random(padded) < 0.5
    masks[1, 12:20, 10:15] = 1
    inside = torch.tensor(masks[:, *fitted], dtype=torch.float64)[None]
    expected = torch.nn.functional.interpolate(inside, size, mode="bilinear")[0].numpy()
    is_clear = abs(expected - 0.5) > 1e-9
    assert (np.array(list(from_letterbox(masks, *size))) == (expected > 0.5))[is_clear].all()


def one(outputs):
    return {"000001": outputs}


NAMED = {"file_name": "000001", "boxes": [BOX], "scores": [0.9]}
REFUSED = {
    r"`predictions\[1\]` \('dict'\) does not name its image": ("bbox", [NAMED, {"boxes": [], "scores": []}]),
    r"`predictions\[0\]` \('ndarray'\) does not name.*zip\(names": ("bbox", [np.ones((2, 5))]),
    r"`predictions` \('SimpleNamespace'\) does not name": ("bbox", supervision([], "bbox")),
    r"`predictions` is one array of the shape \(2, 6\)": ("bbox", np.ones((2, 6))),
    r"one array of the shape \(2, 7\)": ("bbox", np.full((2, 7), 0.5)),
    "`predictions` is a path.*not int": ("bbox", 5),
    "`predictions` has 2 outputs for the image '000001'": ("bbox", [NAMED, NAMED]),
    "Ultralytics makes up such names": ("bbox", [NAMED | {"file_name": "image0.jpg"}]),
    "`predictions`.*'000001'.*last of their 6 columns is not a class": (
        "bbox",
        one(np.array([[*BOX, 0, 0.9]])),
    ),
    "'000001'.*column 6 does not hold scores": ("rbox", one(np.array([[*BOX, 0.9, 0]]))),
    "'000001'.*column 5 does not hold scores": ("bbox", one(np.array([[0.9, *BOX], [0.8, *BOX]]))),
    r"'000001'.*shape \(1, 4\).*columns are": ("bbox", one(np.array([BOX]))),
    r"'000001'.*shape \(1, 7\)": ("bbox", one(np.array([[*BOX, 0.9, 0.9, 0]]))),
    'holds boxes.*task="bbox"': ("rbox", one(np.array([[*BOX, 0.9]]))),
    "'000001'.*no scores": ("bbox", one(SimpleNamespace(xyxy=np.array([BOX]), confidence=None))),
    "'000001'.*this object has neither": ("bbox", one(object())),
    "'000001'.*not a detector's": ("bbox", one(SimpleNamespace(orig_shape=(9, 9), boxes=None, obb=None))),
    r"several categories \(0, 1\)": ("bbox", one([np.array([[*BOX, 0.9]])] * 2)),
    r"'000001' has a mask of size \[8, 8\]": (
        "segm",
        one(SimpleNamespace(scores=[0.9], masks=Tensor(np.ones((1, 8, 8))))),
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_names_the_image_or_the_argument(demo, message):
    task, source = REFUSED[message]
    check_refused_alike(source, demo, task, message)


def test_an_error_in_the_users_own_loop_is_not_hidden(demo):
    with pytest.raises(KeyError):
        evaluate(({"000001": NAMED}[name] for name in ("000001", "000009")), demo)


ODD = [None, "text", 3, np.nan, [], {}, [[]], [None], object(), np.zeros(0), np.ones((2, 3)), Tensor(1.0)]
ODD += [np.full((2, 5), np.inf), [1, [2]], np.array(["a", "b"]), 10**400, {"size": 1}, np.ones((2, 2, 2, 2))]


def with_odd_part(value, rng):
    """A copy in which one part, at any depth, is something else."""
    if isinstance(value, SimpleNamespace) and rng.random() < 0.9:
        return SimpleNamespace(**_changed(vars(value), rng))
    if isinstance(value, dict) and value and rng.random() < 0.9:
        return _changed(value, rng)
    if isinstance(value, list | tuple) and value and rng.random() < 0.9:
        return type(value)(_changed(dict(enumerate(value)), rng).values())
    return rng.choice(ODD)


def _changed(parts, rng):
    key = rng.choice(list(parts))
    return parts | {key: with_odd_part(parts[key], rng)}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("task", SPELLINGS)
def test_a_damaged_object_ends_in_a_report_or_a_refusal(demo, task):
    rng, outcomes = random.Random(0), Counter()
    name, found = list(sample(demo, task)[0].items())[1]
    sources = [[make(name, found[:2], task)] for make in ITEMS.values()]
    sources += [{name: make(found[:2], task)} for make in (VALUES | TABLES).values()]
    for source in sources * ROUNDS:
        try:
            read_predictions(with_odd_part(source, rng), demo, task)
        except Refusal:
            outcomes["refused"] += 1
        except SSDDError as error:
            assert "Cannot read text" in str(error)
        else:
            outcomes["scored"] += 1
    assert min(outcomes["refused"], outcomes["scored"]) > 3
