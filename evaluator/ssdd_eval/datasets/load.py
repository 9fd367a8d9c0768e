"""From a path to a checked dataset."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from ..arrays import Bools
from ..errors import DatasetError
from ..protocol import TASKS
from . import official
from . import subsets as rules
from .files import Files, Folder, open_files
from .model import TRUNCATED, Dataset
from .names import choose, parse_list, some
from .release import VARIANTS, is_release, read_release
from .source import Source

ImageList = str | os.PathLike[str] | Iterable[str | int]

SEARCH_DEPTH = 3
SEARCH_FOLDERS = 2000
SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


class About(msgspec.Struct, forbid_unknown_fields=True):
    """The optional dataset.json, by which a set says what it is."""

    name: str | None = None
    title: str | None = None
    synthetic: bool = False


def load_dataset(
    path: str | os.PathLike[str],
    name: str | None = None,
    *,
    correction: str | None = None,
    subsets: Mapping[str, ImageList] | None = None,
) -> Dataset:
    """Load a folder, its parent or a zip. Raises DatasetError, with the cause.

    A set in the official layout is `ssdd`, and must match the release, unless it has another `name`, or
    `correction` says what was changed. `subsets` replaces or adds subsets: each is a list of test images,
    or the path of a text file with one a line.
    """
    files = _find_root(open_files(Path(path)))
    about = _read_about(files)
    source = read_release(files)
    name = _slug(name or about.name or official.NAME, "dataset")
    correction = (correction or "").strip()
    _check_splits(source, files)

    own, notes = _own_subsets(source, files)
    load_train = source.load_train
    if name == official.NAME and not correction:
        official.check_test(source.test, source.train_names, own)
        load_train = load_train and partial(official.checked_train, load_train)
    lists = {
        _slug(subset, "subset"): _listed(subset, images, source) for subset, images in (subsets or {}).items()
    }
    polygons = source.test.labels["segm"].numbers() if "segm" in source.test.labels else []
    points = (number for rings in polygons for ring in rings for number in ring)
    truncated = name == official.NAME and bool(polygons) and all(map(float.is_integer, points))

    return Dataset(
        name=name,
        title=about.title or (official.TITLE if name == official.NAME else name),
        test=source.test,
        load_train=load_train,
        subsets=own | lists,
        subset_rules={subset: rules.RULES.get(subset, "The dataset's own list.") for subset in own}
        | dict.fromkeys(lists, "A list given by the operator."),
        synthetic=about.synthetic,
        correction=correction,
        truncated=truncated,
        notes=(
            *source.notes,
            *(note for subset, note in notes.items() if subset not in lists),
            *([TRUNCATED] if truncated else []),
        ),
        image_paths=source.image_paths,
        files=files,
    )


def _find_root(start: Files) -> Files:
    if isinstance(start, Folder) and start.path.name in VARIANTS and not is_release(start):
        return Folder(start.path.parent)
    level = [start]
    for _ in range(SEARCH_DEPTH + 1):
        roots = [folder for folder in level if is_release(folder)]
        if len(roots) > 1:
            raise DatasetError(
                f"There are several datasets: {some(root.where() for root in roots)}. Give one."
            )
        if roots:
            return roots[0]
        level = [folder.within(child) for folder in level for child in folder.children()][:SEARCH_FOLDERS]
    raise DatasetError(
        f"There is no dataset in {start.where()}. Give the unpacked SSDD release "
        "(the folder that holds BBox_SSDD, RBox_SSDD and so on), its parent, or a zip of it."
    )


def _read_about(files: Files) -> About:
    if "dataset.json" not in files.children():
        return About()
    try:
        return msgspec.json.decode(files.read("dataset.json"), type=About)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DatasetError(f"{files.where('dataset.json')} is not valid: {error}.") from None


def _slug(name: str, what: str) -> str:
    if not SLUG.fullmatch(name):
        raise DatasetError(f"{name!r} cannot name a {what}. Use up to 40 of a-z, 0-9, - and _.")
    return name


def _check_splits(source: Source, files: Files) -> None:
    if not source.test.names:
        raise DatasetError(f"{files.where()} has no test images.")
    if both := set(source.test.names).intersection(source.train_names):
        raise DatasetError(f"{files.where()} has images in both its splits: {some(sorted(both))}.")
    # A split may come without pixels; with only some, the unseen subset would be wrong.
    for split, names in (("test", source.test.names), ("training", source.train_names)):
        missing = [name for name in names if name not in source.image_paths]
        if 0 < len(missing) < len(names):
            raise DatasetError(f"{files.where()} is missing the files of the {split} images {some(missing)}.")


def _own_subsets(source: Source, files: Files) -> tuple[dict[str, Bools], dict[str, str]]:
    """The subsets that the source allows, and a note on each derived one that it does not."""
    test = source.test
    subsets = {"all": np.ones(len(test.names), dtype=bool)}
    for subset, names in source.lists.items():
        subsets[subset] = choose(names, test.names, f"The {subset} list of {files.where()}", "test")
    lacks = {}
    if "bbox" in test.labels:
        subsets["dense_small"] = rules.dense_small(test)
    else:
        lacks["dense_small"] = f"the {TASKS['bbox'].shapes}"
    if "rbox" in test.labels and "inshore" in subsets:
        subsets["dense_berthed"] = rules.dense_berthed(test, subsets["inshore"])
    else:
        lacks["dense_berthed"] = f"the {TASKS['rbox'].shapes} and the inshore list"
    if source.train_names and len(source.image_paths) == len(test.names) + len(source.train_names):
        subsets["unseen"] = rules.unseen(test.names, source.train_names, files, source.image_paths)
    else:
        lacks["unseen"] = "the image files of both splits"
    return subsets, {
        subset: f"There is no {subset} subset: it needs {what}." for subset, what in lacks.items()
    }


def _listed(subset: str, images: ImageList, source: Source) -> Bools:
    if subset == "all":
        raise DatasetError("The subset all is the whole test split, and cannot be replaced.")
    if isinstance(images, str | os.PathLike):
        folder, file = Folder(Path(images).parent), Path(images).name
        images = parse_list(folder.read(file), folder.where(file))
    chosen = choose(images, source.test.names, f"The subset {subset}", "test")
    if not chosen.any():
        raise DatasetError(f"The subset {subset} names no image.")
    return chosen
