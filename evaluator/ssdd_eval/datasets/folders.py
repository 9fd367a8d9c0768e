"""A dataset with one label file for each image: VOC, DOTA or YOLO, in any of their usual folders."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from posixpath import basename, dirname, join

from ..errors import DatasetError
from . import yolo
from .about import About
from .assembly import Layout, Part
from .coco import CocoFile, Image
from .dota import is_dota_line, parse_dota
from .files import Files, folders_named
from .label_files import Parser, image_size, lines_of
from .names import (
    IMAGE_SUFFIX,
    SPLIT_WORDS,
    decoded,
    image_name,
    number_images,
    parse_list,
    some,
    split_in,
    words_in,
)
from .voc import parse_voc

DOTA_WORDS = {"labeltxt", "annfiles"}
LABEL_WORDS = {*DOTA_WORDS, "annotations", "annotation", "labels", "label", "xml", "xmls"}
IMAGE_WORDS = {"images", "image", "jpegimages", "pngimages", "imgs", "img"}
DRAWN_WORDS = {"gt", "mask", "masks"}  # such folders hold pictures of the labels
DEEPEST_FOLDER = 3
FILE_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{1,5}$", re.IGNORECASE)
CLASS_LISTS = ("classes.txt", "classes.names", "obj.names")

# By image name, and then by the split that the file's folder is named after, if any.
Index = dict[str, dict[str | None, str]]


@dataclass(frozen=True)
class Found:
    labels: Index  # of one format
    images: Index
    is_xml: bool
    passed_over: Collection[str]  # folders of labels for images that had some already


@dataclass(frozen=True)
class Reader:
    files: Files
    found: Found
    parse: Parser
    ids: Mapping[str, int]
    classes: Mapping[int | str, str]

    def read(self, split: str, names: Sequence[str]) -> tuple[CocoFile, int]:
        """The labels, and how many of them are marked as difficult."""
        images, annotations, difficult = {}, [], 0
        for name in sorted(names, key=self.ids.__getitem__):
            path, pixels = _pick(self.found.labels, name, split), _pick(self.found.images, name, split)
            if path is None and self.parse is not yolo.parse_yolo:  # which has no file for an empty image
                missing = sorted(set(names).difference(self.found.labels))
                raise DatasetError(f"{self.files.where()} is missing the {split} labels of {some(missing)}.")
            where = self.files.where(path) if path else f"The {split} list of {self.files.where()} ({name})"
            data = self.files.read(path) if path else b""
            file = self.parse(data, where, partial(image_size, self.files, pixels, where))
            images[name] = Image(self.ids[name], pixels or name, *file.size)
            for ship in file.ships:
                ship.image_id = self.ids[name]
            annotations += file.ships
            difficult += file.difficult
        return CocoFile(self.files.where(), images, annotations, self.classes), difficult

    def labels(self, split: str, names: Sequence[str]) -> CocoFile:
        return self.read(split, names)[0]


def is_label_folders(files: Files) -> bool:
    """A folder of text files alone may as well hold predictions."""
    if any(name in yolo.USUAL_NAMES for name in files.children()):
        return True
    found = _find(files)
    return bool(found.labels) and (found.is_xml or bool(found.images) or _in_dota_folder(found))


def read_label_folders(files: Files, about: About) -> Layout:
    data_yaml = yolo.read_data_yaml(files)
    given = yolo.paths_by_split(files, data_yaml) if data_yaml else {}
    found = _find(files, {path.partition("/")[0] for paths in given.values() for path in paths})
    if not found.labels:
        raise DatasetError(f"{files.where()} has no label files, in a folder such as labels or Annotations.")
    parse = _parser(files, found)
    listed = {
        split: names
        for split, paths in given.items()
        if (names := [name for path in paths for name in yolo.images_in(files, path)])
    }
    members, notes = _members(files, found, _lists(files) | listed, every_image=parse is yolo.parse_yolo)
    splits = {"train": "train", "val": "val", "test": "test"}
    if "test" not in members and "val" in members:
        splits = {"train": "train", "test": "val"}
        notes.append("There are no test labels, so the validation images are the test split.")
    if splits["test"] not in members:
        raise DatasetError(f"{files.where()} has no labelled test or validation images.")

    test_names = members[splits["test"]]
    every_name = list(dict.fromkeys([*test_names, *(name for names in members.values() for name in names)]))
    classes = (data_yaml.classes if data_yaml else _listed_classes(files)) if parse is yolo.parse_yolo else {}
    reader = Reader(files, found, parse, number_images(every_name), classes)
    test, difficult = reader.read(splits["test"], test_names)
    parts = {
        split: Part(members[split], partial(reader.labels, split, members[split]))
        for split in ("train", "val")
        if split in splits and split in members
    }
    image_paths = {
        name: path
        for split in splits.values()
        for name in members.get(split, ())
        if (path := _pick(found.images, name, split))
    }
    if difficult:
        notes.append(f"Objects that are marked as difficult count like any other: {difficult:,} test labels.")
    if found.passed_over:
        notes.append(f"Some images have several label files. These are not read: {some(found.passed_over)}.")
    # YOLO writes a rotated box as it does a polygon of four points.
    are_rotated = all(ship.poly for ship in test.annotations)
    kinds = ("bbox", "rbox") if are_rotated or found.is_xml else ("bbox", "segm")
    is_numbered = parse is yolo.parse_yolo
    return Layout(test, parts.get("train"), parts.get("val"), image_paths, notes, kinds, is_numbered)


def _pick(index: Index, name: str, split: str) -> str | None:
    paths = index.get(name, {})
    return paths.get(split) or paths.get(None) or next(iter(paths.values()), None)


def _find(files: Files, also: Collection[str] = ()) -> Found:
    """`also` names folders at the top that count whatever they are called."""
    images: Index = defaultdict(dict)
    by_suffix: dict[str, Index] = {".xml": defaultdict(dict), ".txt": defaultdict(dict)}
    passed_over: dict[str, set[str]] = {".xml": set(), ".txt": set()}
    for folder, children in _walk(files, "", also):
        split, pixels = (
            split_in(folder),
            {image_name(file): file for file in filter(IMAGE_SUFFIX.search, children)},
        )
        for name, file in pixels.items():
            images[name].setdefault(split, join(folder, file))
        holds_labels = LABEL_WORDS.intersection(words_in(folder)) or all(
            file.endswith(".xml") for file in children
        )
        for file in children:
            name, suffix = file[:-4], file[-4:].lower()
            if suffix in by_suffix and (holds_labels or name in pixels) and file not in CLASS_LISTS:
                path = join(folder, file)
                if by_suffix[suffix][image_name(name)].setdefault(split, path) != path:
                    passed_over[suffix].add(folder)
    suffix = ".xml" if by_suffix[".xml"] else ".txt"
    return Found(dict(by_suffix[suffix]), dict(images), suffix == ".xml", sorted(passed_over[suffix]))


def _walk(files: Files, folder: str, also: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    """Each folder that may hold labels or images, with its children."""
    children = files.children(folder)
    yield folder, children
    if folder.count("/") + 1 >= DEEPEST_FOLDER:
        return
    folders = [child for child in children if not FILE_SUFFIX.search(child)]
    for child in folders:
        words = words_in(child)
        # LS-SSDD has its whole scenes beside the tiles that its lists name.
        if DRAWN_WORDS.intersection(words) or any(other.startswith(f"{child}_sub") for other in folders):
            continue
        known = LABEL_WORDS | IMAGE_WORDS
        if folder or child in also or (words and (words[0] in known or known.union(SPLIT_WORDS) >= {*words})):
            yield from _walk(files, join(folder, child), also)


def _in_dota_folder(found: Found) -> bool:
    path, *_ = next(iter(found.labels.values())).values()
    return bool(DOTA_WORDS.intersection(words_in(dirname(path))))


def _parser(files: Files, found: Found) -> Parser:
    """Text files are told apart by their first line."""
    if found.is_xml:
        return parse_voc
    for paths in found.labels.values():
        for _, words in lines_of(files.read(next(iter(paths.values()))), ""):
            is_dota = is_dota_line(words) or (_in_dota_folder(found) and len(words) > 8)
            return parse_dota if is_dota else yolo.parse_yolo
    return yolo.parse_yolo


def _lists(files: Files) -> dict[str, list[str]]:
    """By split, the images of VOC's ImageSets, or of such lists at the top."""
    sets = folders_named(files, "imagesets")
    below = [
        join(folder, child) for folder in sets for child in files.children(folder) if child.lower() == "main"
    ]
    for folder in (*below, *sets, ""):
        paths = [join(folder, file) for file in files.children(folder) if file[:-4].lower() in SPLIT_WORDS]
        lists = {
            basename(path)[:-4].lower(): parse_list(files.read(path), files.where(path))
            for path in paths
            if path.endswith(".txt")
        }
        both = lists.pop("trainval", [])
        by_split = {SPLIT_WORDS[word]: names for word, names in lists.items() if names}
        val = set(by_split.get("val", ()))
        if train := [*by_split.get("train", ()), *(name for name in both if name not in val)]:
            by_split["train"] = train
        if by_split:
            return by_split
    return {}


def _members(
    files: Files, found: Found, lists: Mapping[str, list[str]], every_image: bool
) -> tuple[dict[str, list[str]], list[str]]:
    """The images of each split that has labels, by its list or else by their folders; and notes."""
    by_folder: dict[str, list[str]] = defaultdict(list)
    names = found.labels.keys() | found.images.keys() if every_image else found.labels.keys()
    for name in names:
        splits = [split for index in (found.labels, found.images) for split in index.get(name, ()) if split]
        for split in splits:
            by_folder[split].append(name)
    members = {
        split: sorted(set(own))
        for split, own in {**by_folder, **lists}.items()
        if any(name in found.labels for name in own)
    }
    if not by_folder and not lists:
        return {"test": sorted(names)}, [
            "The set has no split, so all its images are test images. To split it, list the images' names "
            "in train.txt and test.txt."
        ]
    if "test" in lists and "test" not in members and "val" not in members:
        raise DatasetError(f"{files.where()} is missing the test labels of {some(lists['test'])}.")
    return members, []


def _listed_classes(files: Files) -> dict[int | str, str]:
    for folder in ("", "labels"):
        for file in set(CLASS_LISTS).intersection(files.children(folder)):
            lines = decoded(files.read(join(folder, file))).splitlines()
            return {id_: line.strip() for id_, line in enumerate(lines) if line.strip()}
    return {}
