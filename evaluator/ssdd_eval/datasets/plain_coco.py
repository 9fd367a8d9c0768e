"""Any other dataset: one COCO file for each split, and the images nearby."""

import re
from collections.abc import Sequence
from functools import cache, partial
from posixpath import join

from ..errors import DatasetError
from .coco import CocoFile, read_coco
from .contents import Contents, make_split
from .files import Files
from .model import LABEL_KINDS, Split
from .names import some

SPLIT_FILE = re.compile(r"(?:instances_)?((train|test|val|valid)\d*)\.json", re.IGNORECASE)
ROBOFLOW_FILE = "_annotations.coco.json"


def split_files(files: Files) -> dict[str, dict[str, str]]:
    """By split, each file's path and the name that its folder of images may have."""
    found: dict[str, dict[str, str]] = {"train": {}, "test": {}, "val": {}, "valid": {}}
    for folder in ("", "annotations"):
        for file in files.children(folder):
            if match := SPLIT_FILE.fullmatch(file):
                found[match[2].lower()][join(folder, file)] = match[1]
    for split, paths in found.items():
        if ROBOFLOW_FILE in files.children(split):
            paths[f"{split}/{ROBOFLOW_FILE}"] = split
    return {"test": found["test"] or found["val"] | found["valid"], "train": found["train"]}


def is_plain_coco(files: Files) -> bool:
    return bool(split_files(files)["test"])


def read_plain_coco(files: Files, wanted_kinds: Sequence[str]) -> Contents:
    splits, notes = {}, []
    image_paths: dict[str, str] = {}
    for split, paths in split_files(files).items():
        if len(paths) > 1:
            raise DatasetError(f"{files.where()} has several files for its {split} split: {some(paths)}.")
        for path, folder in paths.items():
            splits[split] = read_coco(files, path)
            image_paths |= find_images(files, splits[split], folder)
            if split == "test" and "test" not in folder.lower():
                notes.append(f"There is no test file, so {path} is the test split.")
    kinds = []
    ships = [ship for coco in splits.values() for ship in coco.annotations]
    for kind in LABEL_KINDS:
        if wanted_kinds and kind not in wanted_kinds:
            continue
        lacking = sum(not ship.has(kind) for ship in ships)
        if not lacking:
            kinds.append(kind)
        elif lacking < len(ships):
            notes.append(f"There is no {kind} task: {lacking} ships lack such a label.")
    if not splits["test"].annotations or not kinds:
        raise DatasetError(f"{splits['test'].where} needs ships that all have a bbox, or all have polygons.")
    return Contents(
        name=re.sub(r"[^a-z0-9_]+", "-", files.name.lower()).strip("-_")[:40],
        test=_split(splits["test"], kinds),
        train_names=list(splits["train"].images) if "train" in splits else [],
        load_train=partial(_split, splits["train"], kinds) if "train" in splits else None,
        image_paths=image_paths,
        lists={},
        notes=notes,
    )


def _split(coco: CocoFile, kinds: Sequence[str]) -> Split:
    labelled = {kind: list(coco.labelled(kind).values()) for kind in kinds}
    return make_split(list(coco.images), [image.id for image in coco.images.values()], labelled)


def find_images(files: Files, coco: CocoFile, own_folder: str) -> dict[str, str]:
    listing = cache(lambda folder: set(files.children(folder)))
    usual = (f"images/{own_folder}", f"{own_folder}/images", own_folder, "images", "JPEGImages", "")

    @cache
    def candidates(given: str) -> list[tuple[str, set[str]]]:
        """The folders that the start of a `file_name` may mean, each with its files."""
        inside = not given.startswith("/") and ".." not in given.split("/")
        folders = [join(folder, below) for below in ([given, ""] if inside else [""]) for folder in usual]
        return [(folder, names) for folder in folders if (names := listing(folder.rstrip("/")))]

    paths = {}
    for name, image in coco.images.items():
        start, slash, file = image.file_name.replace("\\", "/").removeprefix("./").rpartition("/")
        for folder, file_names in candidates(start + slash):
            if file in file_names:
                paths[name] = folder + file
                break
    return paths
