"""The subsets of the test split: by the dataset's lists, by rule, and by the operator's lists."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from posixpath import join

import numpy as np

from ..arrays import Bools
from ..errors import DatasetError
from .coco import holds_labels, read_coco
from .contents import Contents
from .files import Files, Folder, folders_named
from .model import Split
from .names import SCENE_WORDS, choose, image_name, parse_list, slug, split_in, words_in

ImageList = str | os.PathLike[str] | Iterable[str | int]

LISTS_FOLDER = "subsets"
DENSE_SHIPS = 8
SMALL_BOX_AREA = 1000

GIVEN = "A list given by the operator."
RULES = {
    "all": "Every test image.",
    "inshore": "The dataset's own list of scenes with land.",
    "offshore": "The dataset's own list of scenes of open sea.",
    "dense_small": f"Derived by rule: {DENSE_SHIPS} or more ships with a box under {SMALL_BOX_AREA} px².",
    "dense_berthed": "Derived by rule: inshore, and two ships' rotated boxes touch or overlap.",
    "unseen": "Derived by rule: no byte-identical image in the training split.",
}
KIND_NEEDED = {"dense_small": "bbox", "dense_berthed": "rbox"}  # by the rules that read labels


def built_in_subsets(contents: Contents, files: Files) -> tuple[dict[str, Bools], dict[str, str]]:
    """The subsets that can be made from the contents, and what each of the others needs."""
    test = contents.test
    subsets: dict[str, Bools] = {"all": np.ones(len(test.names), dtype=bool)}
    for subset, names in contents.lists.items():
        subsets[subset] = choose(names, test.names, f"The {subset} list of {files.where()}", "test")
    lacking = {}
    if "bbox" in test.labels:
        subsets["dense_small"] = dense_small(test)
    else:
        lacking["dense_small"] = "the upright boxes"
    if "rbox" in test.labels and "inshore" in subsets:
        subsets["dense_berthed"] = dense_berthed(test, subsets["inshore"])
    else:
        lacking["dense_berthed"] = "the rotated boxes and the inshore list"
    if contents.train_names and len(contents.image_paths) == len(test.names) + len(contents.train_names):
        subsets["unseen"] = unseen(test.names, contents.train_names, files, contents.image_paths)
    else:
        lacking["unseen"] = "the image files of both splits"
    return subsets, lacking


def given_subsets(files: Files, lists: Mapping[str, ImageList], contents: Contents) -> dict[str, Bools]:
    """From the files in the dataset's folder of subsets, and from `lists`. A list may cover both splits."""
    named: dict[str, Iterable[str | int]] = {
        Path(file).stem: _read_list(files, f"{LISTS_FOLDER}/{file}")
        for file in files.children(LISTS_FOLDER)
        if file.endswith((".txt", ".json"))
    }
    for subset, images in lists.items():
        if isinstance(images, str | os.PathLike):
            images = _read_list(Folder(Path(images).expanduser().parent), Path(images).name)
        named[subset] = images
    subsets, training = {}, set(contents.train_names)
    for subset, names in named.items():
        if slug(subset, "subset") == "all":
            raise DatasetError("The subset all is the whole test split, and cannot be replaced.")
        listed = [image_name(str(name)) for name in names]
        if not training.issuperset(listed) and set(listed) <= training.union(contents.test.names):
            listed = [name for name in listed if name not in training]
        subsets[subset] = choose(listed, contents.test.names, f"The subset {subset}", "test")
        if not subsets[subset].any():
            raise DatasetError(f"The subset {subset} names no image.")
    return subsets


def scene_lists(files: Files, test_names: Sequence[str]) -> dict[str, list[str]]:
    """A set's own inshore and offshore lists. HRSID's cover both splits, so only test images are taken."""
    folders = ["", *folders_named(files, "inshore_offshore", "annotations", "imagesets"), "ImageSets/Main"]
    lists: dict[str, list[str]] = {}
    for folder in folders:
        for file in files.children(folder):
            if not file.endswith((".json", ".txt")) or "shore" not in file.lower():
                continue
            scenes = [word for word in words_in(file) if word in SCENE_WORDS]
            if len(scenes) == 1 and split_in(file) != "train":
                path = join(folder, file)
                names = _read_list(files, path) if file.endswith(".txt") or holds_labels(files, path) else []
                lists.setdefault(scenes[0], []).extend(set(names).intersection(test_names))
    return lists


def _read_list(files: Files, path: str) -> list[str]:
    if path.endswith(".json"):
        return list(read_coco(files, path).images)
    return parse_list(files.read(path), files.where(path))


def dense_small(test: Split) -> Bools:
    boxes = test.labels["bbox"]
    return (
        np.bincount(boxes.image[boxes.shapes.area < SMALL_BOX_AREA], minlength=len(test.names)) >= DENSE_SHIPS
    )


def dense_berthed(test: Split, inshore: Bools) -> Bools:
    import shapely  # slow to import, and scoring needs it nowhere else

    labels = test.labels["rbox"]
    polygons = shapely.polygons(np.reshape(labels.numbers(), (-1, 4, 2)))
    rows_by_image = labels.rows_by_image(len(test.names))
    berthed = np.zeros_like(inshore)
    for image in np.flatnonzero(inshore):
        ships = polygons[rows_by_image[image].start : rows_by_image[image].stop]
        one, other = shapely.STRtree(ships).query(ships, predicate="intersects")
        berthed[image] = (one != other).any()
    return berthed


def unseen(test: Sequence[str], train: Sequence[str], files: Files, paths: Mapping[str, str]) -> Bools:
    """Reads whole only the files that look like one of the other split."""
    sketch = {name: files.sketch(paths[name]) for name in (*test, *train)}
    shared = {sketch[name] for name in test} & {sketch[name] for name in train}
    digest = {
        name: hashlib.sha256(files.read(paths[name])).digest() for name in sketch if sketch[name] in shared
    }
    seen = {digest[name] for name in train if name in digest}
    return np.array([digest.get(name) not in seen for name in test], dtype=bool)
