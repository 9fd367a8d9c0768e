"""Holds a set that goes by the name of SSDD to the official release."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from importlib import resources

import msgspec
import numpy as np

from ..arrays import Bools
from ..errors import DatasetError
from ..options import option
from .model import Split
from .names import some

NAME = "ssdd"
TITLE = "SSDD"
IMAGES = [f"{number:06d}" for number in range(1, 1161)]
TEST_NAMES = [name for name in IMAGES if name[-1] in "19"]
TRAIN_NAMES = [name for name in IMAGES if name[-1] not in "19"]
TEST_SHIPS, TRAIN_SHIPS = 546, 2041
SUBSET_IMAGES = {"inshore": 46, "offshore": 186, "dense_small": 10, "dense_berthed": 10, "unseen": 222}
DIGITS = 6  # of each image's digest


def check_test(test: Split, train_names: Sequence[str], subsets: Mapping[str, Bools]) -> None:
    faults = [
        *_name_faults("test", test.names, TEST_NAMES),
        *_name_faults("training", train_names, TRAIN_NAMES),
    ]
    faults += _count_faults("test", test, TEST_SHIPS)
    if sorted(test.names) == TEST_NAMES != list(test.names):
        faults.append("the test images are numbered in another order")
    if list(test.names) == TEST_NAMES:
        official = msgspec.json.decode((resources.files(__package__) / "fingerprint.json").read_bytes())
        own = fingerprint(test, subsets)
        for task in test.labels:
            digests = zip(test.names, own[task].split(), official[task].split(), strict=True)
            if differing := [name for name, one, other in digests if one != other]:
                faults.append(f"the {task} labels differ on {some(differing)}")
        for subset, chosen in subsets.items():
            if subset in SUBSET_IMAGES and chosen.sum() != SUBSET_IMAGES[subset]:
                faults.append(f"the {subset} subset has {chosen.sum()} images, not {SUBSET_IMAGES[subset]}")
            elif own[subset] != official[subset]:
                faults.append(f"the {subset} subset has other images")
    _refuse(faults)


def checked_train(load_train: Callable[[], Split]) -> Split:
    train = load_train()
    _refuse(_count_faults("training", train, TRAIN_SHIPS))
    return train


def fingerprint(test: Split, subsets: Mapping[str, Bools]) -> dict[str, str]:
    """A digest of each subset, and of each image's size and labels so that a mismatch can name the image.

    Labels count as truncated to integers, since copies of the release with such polygons are about.
    """
    prints = {
        name: _digest([test.names[row] for row in np.flatnonzero(chosen)]) for name, chosen in subsets.items()
    }
    for task, labels in test.labels.items():
        shapes = labels.numbers() if task == "segm" else [[numbers] for numbers in labels.numbers()]
        ships = [[int(number) for ring in rings for number in ring] for rings in shapes]
        images = zip(test.size.tolist(), labels.rows_by_image(len(test.names)), strict=True)
        prints[task] = " ".join(_digest([size, sorted(ships[row] for row in rows)]) for size, rows in images)
    return prints


def _digest(value: list) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:DIGITS]


def _name_faults(split: str, names: Sequence[str], official: Sequence[str]) -> list[str]:
    lacks, adds = sorted(set(official).difference(names)), sorted(set(names).difference(official))
    how = [f"{verb} {some(differing)}" for verb, differing in (("lacks", lacks), ("adds", adds)) if differing]
    return (
        [f"the {split} split has {len(names)} images, against {len(official)} (it {'; it '.join(how)})"]
        if how
        else []
    )


def _count_faults(name: str, split: Split, ships: int) -> list[str]:
    counts = {task: len(labels.image) for task, labels in split.labels.items()}
    return [
        f"the {task} labels have {count} {name} ships, not {ships}"
        for task, count in counts.items()
        if count != ships
    ]


def _refuse(faults: list[str]) -> None:
    if faults:
        raise DatasetError(
            f"This is not the official SSDD release: {'; '.join(faults)}. Download it again, or load it as "
            f"another dataset ({option('name')}) or as a named correction ({option('correction')})."
        )
