"""Checks a set that goes by the name of SSDD against the official release."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from importlib import resources
from typing import NamedTuple

import msgspec
import numpy as np

from ..arrays import Bools
from ..errors import DatasetError
from ..options import option
from .model import Split
from .names import some

TITLE = "SSDD"
IMAGES = [f"{number:06d}" for number in range(1, 1161)]
TEST_NAMES = [name for name in IMAGES if name[-1] in "19"]
TRAIN_NAMES = [name for name in IMAGES if name[-1] not in "19"]
TRAIN_SHIPS = 2041
SUBSET_IMAGES = {"inshore": 46, "offshore": 186, "dense_small": 10, "dense_berthed": 10, "unseen": 222}
DERIVED_FROM = {"dense_small": "bbox", "dense_berthed": "rbox"}
DIGITS = 6  # of each image's digest


class Differences(NamedTuple):
    """The parts of a copy that are not the release's, and that the rest can do without."""

    kinds: dict[str, str]  # how the labels of each kind differ
    subsets: list[str]  # derived from those labels, and changed by them


def check_test(test: Split, train_names: Sequence[str], subsets: Mapping[str, Bools]) -> Differences:
    """Raises DatasetError if the images or the lists differ, or if every kind of label does."""
    faults = [
        *_name_faults("test", test.names, TEST_NAMES),
        *_name_faults("training", train_names, TRAIN_NAMES),
    ]
    if sorted(test.names) == TEST_NAMES != list(test.names):
        faults.append("the test images are numbered in another order")
    differences = Differences({}, [])
    if list(test.names) == TEST_NAMES:
        official = msgspec.json.decode((resources.files(__package__) / "fingerprint.json").read_bytes())
        own = fingerprint(test, subsets)
        for kind in test.labels:
            digests = zip(test.names, own[kind].split(), official[kind].split(), strict=True)
            if differing := [name for name, one, other in digests if one != other]:
                differences.kinds[kind] = f"the {kind} labels differ on {some(differing)}"
            elif test.labels[kind].crowds:
                differences.kinds[kind] = f"the {kind} labels have crowd regions"
        for subset, chosen in subsets.items():
            if own[subset] == official[subset]:
                continue
            if DERIVED_FROM.get(subset) in differences.kinds:
                differences.subsets.append(subset)
            elif subset in SUBSET_IMAGES and chosen.sum() != SUBSET_IMAGES[subset]:
                faults.append(f"the {subset} subset has {chosen.sum()} images, not {SUBSET_IMAGES[subset]}")
            else:
                faults.append(f"the {subset} subset has other images")
    if faults or len(differences.kinds) == len(test.labels):
        _refuse([*faults, *differences.kinds.values()])
    return differences


def notes_on(differences: Differences) -> list[str]:
    on_kinds = [
        f"There is no {kind} task, because this copy is not the official release: {how}. Download it again, "
        "or load it as a named correction."
        for kind, how in differences.kinds.items()
    ]
    on_subsets = [
        f"There is no {subset} subset: it needs the official {DERIVED_FROM[subset]} labels."
        for subset in differences.subsets
    ]
    return on_kinds + on_subsets


def checked_train(load_train: Callable[[], Split], kinds: Collection[str]) -> Split:
    train = load_train().of_kinds(kinds)
    counts = {kind: len(labels.image) for kind, labels in train.labels.items()}
    _refuse(
        [
            f"the {kind} labels have {count} training ships, not {TRAIN_SHIPS}"
            for kind, count in counts.items()
            if count != TRAIN_SHIPS
        ]
    )
    return train


def fingerprint(test: Split, subsets: Mapping[str, Bools]) -> dict[str, str]:
    """A digest of each subset, and of each image's size and labels so that a mismatch can name the image.

    Labels count as truncated to integers, since copies of the release with such polygons exist.
    """
    digests = {
        name: _digest([test.names[row] for row in np.flatnonzero(chosen)]) for name, chosen in subsets.items()
    }
    for kind, labels in test.labels.items():
        shapes = labels.polygons or [[numbers] for numbers in labels.numbers()]
        ships = [[int(number) for ring in rings for number in ring] for rings in shapes]
        images = zip(test.size.tolist(), labels.rows_by_image(len(test.names)), strict=True)
        digests[kind] = " ".join(_digest([size, sorted(ships[row] for row in rows)]) for size, rows in images)
    return digests


def _digest(value: list) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:DIGITS]


def _name_faults(split: str, names: Sequence[str], official: Sequence[str]) -> list[str]:
    lacks, adds = sorted(set(official).difference(names)), sorted(set(names).difference(official))
    how = [f"{verb} {some(differing)}" for verb, differing in (("lacks", lacks), ("adds", adds)) if differing]
    if not how:
        return []
    return [f"the {split} split has {len(names)} images, against {len(official)} (it {'; it '.join(how)})"]


def _refuse(faults: list[str]) -> None:
    if faults:
        raise DatasetError(
            f"This is not the official SSDD release: {'; '.join(faults)}. Download it again, or load it as "
            f"another dataset ({option('name')}) or as a named correction ({option('correction')})."
        )
