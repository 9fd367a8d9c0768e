"""Cuts the test split into a public and a private part, each a dataset of its own."""

import hmac
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

import numpy as np

from ..arrays import Bools
from ..errors import DatasetError
from .model import Dataset, Split
from .subsets import GIVEN, KIND_NEEDED


def draw_public(
    names: Sequence[str], secret: str, share: float, earlier: Mapping[str, bool] | None = None
) -> Bools:
    """Which images are public. Those in `earlier` keep their side, and the others make up the share."""
    earlier = earlier or {}
    public = np.array([earlier.get(name, False) for name in names], dtype=bool)
    undrawn = [image for image, name in enumerate(names) if name not in earlier]
    undrawn.sort(key=lambda image: hmac.digest(secret.encode(), names[image].encode(), "sha256"))
    wanted = min(max(round(share * len(names)), 1), len(names) - 1)
    public[undrawn[: max(wanted - int(public.sum()), 0)]] = True
    return public


def cut(dataset: Dataset, public: Bools, kinds: Collection[str]) -> tuple[Dataset, Dataset]:
    """The public and the private part, with these kinds of label. Neither holds anything of the other's."""
    return _part(dataset, public, kinds, "public"), _part(dataset, ~public, kinds, "private")


def _part(dataset: Dataset, chosen: Bools, kinds: Collection[str], side: str) -> Dataset:
    for kind in kinds:
        if not chosen[dataset.labels(kind).image].any():
            raise DatasetError(
                f"The {side} part of {dataset.name} has no ship: it got {chosen.sum()} of the "
                f"{len(chosen)} test images. Give more images, or another public share."
            )
    subsets = {
        name: images[chosen]
        for name, images in dataset.subsets.items()
        if images[chosen].any() and _is_kept(name, dataset.subset_rules.get(name, ""), kinds)
    }
    # The notes are left out, since they count the ships of both parts.
    return Dataset(
        name=dataset.name,
        title=dataset.title,
        synthetic=dataset.synthetic,
        correction=dataset.correction,
        test=dataset.test.of_kinds(kinds).of_images(chosen),
        all_parts=dataset.test.of_kinds(()),
        labels_hidden=True,
        subsets=subsets,
        subset_rules={name: rule for name, rule in dataset.subset_rules.items() if name in subsets},
        load_train=dataset.load_train and partial(_of_kinds, dataset.load_train, kinds),
        own_size_edges={kind: edges for kind, edges in dataset.own_size_edges.items() if kind in kinds},
        image_paths=dataset.image_paths,
        files=dataset.files,
        max_detections=dataset.max_detections,
        category=dataset.category,
        val_names=dataset.val_names,
    )


def _is_kept(subset: str, rule: str, kinds: Collection[str]) -> bool:
    """A rule that needs another kind of label applies only if the other part's ships all have that too."""
    return rule == GIVEN or subset not in KIND_NEEDED or KIND_NEEDED[subset] in kinds


def _of_kinds(load: Callable[[], Split], kinds: Collection[str]) -> Split:
    return load().of_kinds(kinds)
