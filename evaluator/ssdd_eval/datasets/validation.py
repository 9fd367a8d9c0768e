"""The training images that are held out for validation, so that no model is chosen on the test split."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable

from ..errors import DatasetError
from .model import Dataset

DEFAULT_SHARE = 0.1


def validation_names(dataset: Dataset, share: float | None = None) -> tuple[str, ...]:
    """That share of the training images. With no share, the set's own validation images, or else a tenth.

    The choice depends only on the images' names and on which files are identical. So it is the same on every
    machine, for every task, and for a hidden set's download. It must never change: users' scores rest on it.
    """
    if share is None and dataset.val_names:
        return dataset.val_names
    share = DEFAULT_SHARE if share is None else share
    if not 0 <= share < 1:
        raise DatasetError(
            f"The validation share must be at least 0 and under 1, such as 0.1, not {share:g}."
        )
    names = dataset.train.names
    groups = sorted(_identical(dataset), key=lambda group: hashlib.sha256(min(group).encode()).digest())
    if not share or len(groups) < 2:
        return ()
    wanted = min(round(share * len(names)), len(names) - 1)
    chosen: set[str] = set()
    for group in groups:
        if len(chosen) + len(group) <= wanted:
            chosen.update(group)
    smallest = min(groups, key=len)
    chosen = chosen or set(smallest)
    return tuple(name for name in names if name in chosen)


def validation_set(dataset: Dataset, share: float | None = None) -> Dataset:
    """The dataset whose test split is the validation images."""
    if not (names := validation_names(dataset, share)):
        cause = "the share is 0" if share == 0 else "it has fewer than two different training images"
        raise DatasetError(f"The dataset {dataset.name} has no validation images, since {cause}.")
    return dataset.holdout(names)


def _identical(dataset: Dataset) -> Iterable[list[str]]:
    """The training images in groups of identical files. Reads whole only those that look like another."""
    files, paths, names = dataset.files, dataset.image_paths, dataset.train.names
    sketch = {name: files.sketch(paths[name]) for name in names if name in paths} if files else {}
    times = Counter(sketch.values())
    groups: dict[str | bytes, list[str]] = defaultdict(list)
    for name in names:
        may_repeat = times[sketch.get(name)] > 1
        groups[hashlib.sha256(dataset.read_image(name)).digest() if may_repeat else name].append(name)
    return groups.values()
