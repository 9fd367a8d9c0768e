"""A dataset with one COCO file for each split, and the images nearby."""

import re
from functools import cache
from posixpath import basename, join

from ..errors import DatasetError
from .about import About
from .assembly import Layout, Part
from .coco import CocoFile, holds_labels, read_coco
from .files import Files, folders_named
from .names import IMAGE_SUFFIX, SCENE_WORDS, SPLIT_WORDS, image_name, some, split_in, words_in
from .rotated import add_corners

USUAL_NAME = re.compile(r"((instances_)?(train|test|val|valid)\d*|_annotations\.coco)\.json", re.IGNORECASE)
LABEL_WORDS = {"annotations", "instances", "labels", "coco"}
OTHER_WORDS = {*SCENE_WORDS, "captions", "keypoints", "panoptic", "stuff"}  # not a whole split's instances


def has_usual_coco_names(files: Files) -> bool:
    found = _named_files(files)
    return any(USUAL_NAME.fullmatch(basename(path)) for path in found["test"] + found["val"])


def is_plain_coco(files: Files) -> bool:
    return any(split_files(files, split) for split in ("test", "val"))


def split_files(files: Files, split: str) -> list[str]:
    """The files that may be that split's. A usual name wins over one that only has the split's word."""
    paths = _named_files(files)[split]
    if usual := [path for path in paths if USUAL_NAME.fullmatch(basename(path))]:
        # An export repeats test.json beside it, under the names that frameworks want.
        plain = [path.removesuffix(f"{split}.json") for path in usual if basename(path) == f"{split}.json"]
        repeats = [path for path in usual if path.removesuffix(basename(path)) in plain]
        return [path for path in usual if path not in repeats or basename(path) == f"{split}.json"]
    return [path for path in paths if holds_labels(files, path)]


def unsplit_files(files: Files) -> list[str]:
    """The annotation files that are named after no split, as annotation tools write them."""
    paths = [
        join(folder, file)
        for folder in ("", *folders_named(files, "annotations"))
        for file in files.children(folder)
        if file.endswith(".json") and not OTHER_WORDS.intersection(words_in(file)) and not split_in(file)
    ]
    return [path for path in paths if LABEL_WORDS.intersection(words_in(path)) and holds_labels(files, path)]


def _named_files(files: Files) -> dict[str, list[str]]:
    """By split, the JSON files that are named after it, or that lie in its folder."""
    found: dict[str, list[str]] = {"train": [], "val": [], "test": []}
    for folder in ("", *folders_named(files, "annotations", *SPLIT_WORDS)):
        for file in files.children(folder):
            if not file.lower().endswith(".json") or OTHER_WORDS.intersection(words_in(file)):
                continue
            if split_in(folder) and not (split_in(file) or "annotation" in file.lower()):
                continue
            if split := split_in(join(folder, file)):
                found[split].append(join(folder, file))
    return found


def read_plain_coco(files: Files, about: About) -> Layout:
    paths = {split: split_files(files, split) for split in ("test", "train", "val")}
    notes = []
    if not paths["test"] and not paths["val"]:
        paths["test"] = unsplit_files(files)
        notes.append(f"The set has no split, so all the images of {paths['test'][0]} are test images.")
    elif not paths["test"]:
        paths["test"], paths["val"] = paths["val"], []
        notes.append(f"There is no test file, so {paths['test'][0]} is the test split.")
    if len(paths["val"]) > 1 or not paths["train"]:
        paths["val"] = []
    splits = {}
    image_paths: dict[str, str] = {}
    for split, found in paths.items():
        if len(found) > 1:
            raise DatasetError(f"{files.where()} has several files for its {split} split: {some(found)}.")
        for path in found:
            splits[split] = read_coco(files, path)
            image_paths = find_images(files, splits[split], split_in(path) or split) | image_paths
    notes += add_corners(list(splits.values()), about.angle)
    parts = {split: Part(list(coco.images), coco) for split, coco in splits.items()}
    return Layout(splits["test"], parts.get("train"), parts.get("val"), image_paths, notes)


def find_images(files: Files, coco: CocoFile, split: str) -> dict[str, str]:
    """By name. A file may have another image suffix than its `file_name`."""
    listing = cache(lambda folder: set(files.children(folder)))
    shared = folders_named(files, "images", "jpegimages")
    own = [
        join(folder, child)
        for folder in (*shared, "")
        for child in sorted(child for child in listing(folder) if "." not in child)
        if split_in(child) == split
    ]
    usual = [*(below for folder in own for below in (f"{folder}/images", folder)), *shared, ""]

    @cache
    def candidates(given: str) -> list[str]:
        """The folders that the start of a `file_name` may mean."""
        inside = not given.startswith("/") and ".." not in given.split("/")
        folders = [join(folder, below) for below in ([given, ""] if inside else [""]) for folder in usual]
        return [folder for folder in folders if listing(folder.rstrip("/"))]

    @cache
    def by_name(folder: str) -> dict[str, str]:
        images = filter(IMAGE_SUFFIX.search, sorted(listing(folder.rstrip("/"))))
        return {image_name(file): file for file in images}

    paths = {}
    for name, image in coco.images.items():
        start, slash, file = image.file_name.replace("\\", "/").removeprefix("./").rpartition("/")
        for folder in candidates(start + slash):
            if found := file if file in listing(folder.rstrip("/")) else by_name(folder).get(name):
                paths[name] = folder + found
                break
    return paths
