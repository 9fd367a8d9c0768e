"""A dataset without its pixels, as one file: gzipped JSON that names its format."""

from functools import partial

import msgspec
import numpy as np
from zlib_ng import gzip_ng, zlib_ng

from ..arrays import Ints
from ..errors import DatasetError
from ..protocol import MAX_PER_IMAGE
from .model import Category, Dataset, Labels, Split, make_crowds, make_labels
from .standards import SizeEdges

FORMAT = 1


class Header(msgspec.Struct):
    format: int


class StoredCrowds(msgspec.Struct):
    image: list[int]
    numbers: list
    place: list[int]


class StoredLabels(msgspec.Struct, omit_defaults=True):
    image: list[int]
    numbers: list
    area: list[float]
    crowds: StoredCrowds | None = None


class StoredSplit(msgspec.Struct, omit_defaults=True):
    names: tuple[str, ...]
    ids: list[int]
    size: list[tuple[int, int]]
    labels: dict[str, StoredLabels]
    text_ids: tuple[str, ...] = ()


class Snapshot(Header, omit_defaults=True):
    name: str
    title: str
    synthetic: bool
    correction: str
    truncated: bool
    notes: tuple[str, ...]
    subsets: dict[str, list[bool]]
    subset_rules: dict[str, str]
    image_files: dict[str, str]
    test: StoredSplit
    train: msgspec.Raw  # a StoredSplit, which is four fifths of the file and is seldom needed
    own_size_edges: dict[str, SizeEdges] = {}
    all_parts: StoredSplit | None = None
    max_detections: int = MAX_PER_IMAGE
    category: Category | None = None
    val_names: tuple[str, ...] = ()


def dump_snapshot(dataset: Dataset) -> bytes:
    snapshot = Snapshot(
        format=FORMAT,
        name=dataset.name,
        title=dataset.title,
        synthetic=dataset.synthetic,
        correction=dataset.correction,
        truncated=dataset.truncated,
        notes=dataset.notes,
        subsets={name: chosen.tolist() for name, chosen in dataset.subsets.items()},
        subset_rules=dict(dataset.subset_rules),
        image_files={name: dataset.image_file_name(name) for name in sorted(dataset.image_paths)},
        test=_store(dataset.test),
        train=msgspec.Raw(msgspec.json.encode(_store(dataset.train))),
        own_size_edges=dict(dataset.own_size_edges),
        all_parts=_store(dataset.all_parts) if dataset.all_parts else None,
        max_detections=dataset.max_detections,
        category=dataset.category,
        val_names=dataset.val_names,
    )
    return gzip_ng.compress(msgspec.json.encode(snapshot), compresslevel=6, mtime=0)


def load_snapshot(data: bytes) -> Dataset:
    try:
        text = gzip_ng.decompress(data)
        if (found := msgspec.json.decode(text, type=Header).format) != FORMAT:
            raise DatasetError(
                f"The stored dataset has format {found}. Upgrade: this release reads {FORMAT}."
            )
        snapshot = msgspec.json.decode(text, type=Snapshot)
    except (OSError, EOFError, zlib_ng.error, msgspec.DecodeError) as error:  # type: ignore[misc]
        raise DatasetError(f"The stored dataset is damaged: {error}.") from None
    return Dataset(
        name=snapshot.name,
        title=snapshot.title,
        synthetic=snapshot.synthetic,
        correction=snapshot.correction,
        truncated=snapshot.truncated,
        notes=snapshot.notes,
        subsets={name: np.array(chosen, dtype=bool) for name, chosen in snapshot.subsets.items()},
        own_size_edges=snapshot.own_size_edges,
        subset_rules=snapshot.subset_rules,
        image_paths=snapshot.image_files,
        test=_restore(snapshot.test),
        load_train=partial(_restore_later, bytes(snapshot.train)),
        all_parts=_restore(snapshot.all_parts) if snapshot.all_parts else None,
        labels_hidden=snapshot.all_parts is not None,
        max_detections=snapshot.max_detections,
        category=snapshot.category,
        val_names=snapshot.val_names,
    )


def _store(split: Split) -> StoredSplit:
    labels = {kind: _store_labels(labels) for kind, labels in split.labels.items()}
    return StoredSplit(split.names, split.ids.tolist(), split.size.tolist(), labels, split.text_ids)


def _store_labels(labels: Labels) -> StoredLabels:
    stored = StoredLabels(labels.image.tolist(), labels.numbers(), labels.area.tolist())
    if crowds := labels.crowds:
        stored.crowds = StoredCrowds(crowds.image.tolist(), crowds.numbers(), crowds.place.tolist())
    return stored


def _restore_later(text: bytes) -> Split:
    return _restore(msgspec.json.decode(text, type=StoredSplit))


def _restore(stored: StoredSplit) -> Split:
    size = np.array(stored.size, dtype=np.int64).reshape(-1, 2)
    labels = {kind: _restore_labels(kind, labels, size) for kind, labels in stored.labels.items()}
    return Split(stored.names, np.array(stored.ids, dtype=np.int64), size, labels, stored.text_ids)


def _restore_labels(kind: str, stored: StoredLabels, size: Ints) -> Labels:
    crowds = None
    if stored.crowds:
        crowds = make_crowds(kind, stored.crowds.image, stored.crowds.numbers, size, stored.crowds.place)
    return make_labels(kind, stored.image, stored.numbers, size, stored.area, crowds)
