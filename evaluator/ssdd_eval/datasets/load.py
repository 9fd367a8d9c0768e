"""From a path to a checked dataset."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..arrays import Bools
from ..errors import DatasetError
from ..options import option
from . import official
from .about import read_about
from .files import Files, Folder, open_files
from .model import TRUNCATED, Dataset, Split
from .names import slug, some
from .plain_coco import is_plain_coco, read_plain_coco
from .release import VARIANTS, is_release, read_release
from .source import Source
from .subsets import GIVEN, RULES, ImageList, given_subsets, own_subsets

SEARCH_DEPTH = 3
SEARCH_FOLDERS = 2000


def load_dataset(
    path: str | os.PathLike[str],
    name: str | None = None,
    *,
    correction: str | None = None,
    subsets: Mapping[str, ImageList] | None = None,
) -> Dataset:
    """Load the SSDD release or a set of COCO files, from a folder, its parent or a zip.

    A set in the release's layout is `ssdd`, and must match the release, unless it has another `name`, or
    `correction` says what was changed. `subsets` replaces or adds subsets: each is a list of test images,
    or the path of a file that lists them. Raises DatasetError, with the cause.
    """
    files = _find_root(open_files(Path(path)))
    about = read_about(files)
    source = read_release(files) if is_release(files) else read_plain_coco(files, about.tasks)
    if not (name := name or about.name or source.name):
        raise DatasetError(
            f"{files.where()} has no Latin letters to name it by. Give it a name ({option('name')})."
        )
    slug(name, "dataset")
    correction = (correction or about.correction).strip()
    _check_splits(source, files)

    own, lacking = own_subsets(source, files)
    if name == official.NAME and not correction:
        source, own = _official_part(source, own)
    given = given_subsets(files, subsets or {}, source.test)
    merged = own | given
    chosen = {
        subset: merged[subset] for subset in [*RULES, *given] if subset in merged and merged[subset].any()
    }

    notes = list(source.notes)
    if is_release(files):
        notes += [
            f"There is no {subset} subset: it needs {what}."
            for subset, what in lacking.items()
            if subset not in given
        ]
    if not source.image_paths:
        notes.append("There are no image files, only labels.")
    if truncated := name == official.NAME and _has_integer_polygons(source.test):
        notes.append(TRUNCATED)
    return Dataset(
        name=name,
        title=about.title or (official.TITLE if name == official.NAME else name),
        test=source.test,
        load_train=source.load_train,
        subsets=chosen,
        subset_rules={subset: GIVEN if subset in given else RULES[subset] for subset in chosen},
        synthetic=about.synthetic,
        correction=correction,
        truncated=truncated,
        notes=tuple(notes),
        image_paths=source.image_paths,
        files=files,
    )


def _official_part(source: Source, subsets: dict[str, Bools]) -> tuple[Source, dict[str, Bools]]:
    """Without the tasks whose labels differ from the release's, and with a note on each."""
    differences = official.check_test(source.test, source.train_names, subsets)
    tasks = [task for task in source.test.labels if task not in differences.tasks]
    checked = replace(
        source,
        test=source.test.of_tasks(tasks),
        load_train=source.load_train and partial(official.checked_train, source.load_train, tasks),
        notes=[*source.notes, *official.notes_on(differences)],
    )
    return checked, {name: chosen for name, chosen in subsets.items() if name not in differences.subsets}


def _find_root(start: Files) -> Files:
    if isinstance(start, Folder) and not is_release(start):
        for folder in [start.path, *start.path.parents][:3]:
            if folder.name in VARIANTS:
                return Folder(folder.parent)
        if start.name == "annotations" and is_plain_coco(start):  # the images are beside it
            return Folder(start.path.parent)
    level = [start]
    for _ in range(SEARCH_DEPTH + 1):
        # The release comes first, since its parent folder often holds exports of it too.
        roots = list(filter(is_release, level)) or list(filter(is_plain_coco, level))
        if len(roots) > 1:
            raise DatasetError(
                f"There are several datasets: {some(root.where() for root in roots)}. Give one."
            )
        if roots:
            return roots[0]
        level = [folder.within(child) for folder in level for child in folder.children()][:SEARCH_FOLDERS]
    raise DatasetError(
        f"There is no dataset in {start.where()}. Give a folder or zip that holds the SSDD release "
        "(BBox_SSDD, RBox_SSDD and so on), or COCO files named train.json and test.json."
    )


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


def _has_integer_polygons(split: Split) -> bool:
    ships = split.labels["segm"].numbers() if "segm" in split.labels else []
    return bool(ships) and all(number.is_integer() for rings in ships for ring in rings for number in ring)
