"""From a path to a checked dataset."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..arrays import Bools
from ..errors import DatasetError
from ..options import option
from . import official
from .about import About, check_label_folders, read_about
from .assembly import assemble
from .contents import Contents
from .download import read_download
from .files import Files, Folder, open_files
from .folders import is_label_folders, read_label_folders
from .model import SSDD, TRUNCATED, Category, Dataset, Split
from .names import slug, some
from .plain_coco import has_usual_coco_names, is_plain_coco, read_plain_coco, unsplit_files
from .release import VARIANTS, is_release, read_release
from .subsets import GIVEN, RULES, ImageList, built_in_subsets, given_subsets

SEARCH_DEPTH = 3
SEARCH_FOLDERS = 2000
HIGHEST_CAP = 100_000


def load_dataset(
    path: str | os.PathLike[str],
    name: str | None = None,
    *,
    correction: str | None = None,
    subsets: Mapping[str, ImageList] | None = None,
    category: str | int | None = None,
    max_detections: int | None = None,
) -> Dataset:
    """Loads the SSDD release, a set in COCO, VOC, YOLO or DOTA files, an export, or a site's download.

    Args:
        path: The dataset's folder, its parent, or a zip of it.
        name: A name for the dataset. Without one, a set in the release's layout is `ssdd`, and must match
            the release.
        correction: What you changed in the release's labels. With it, `ssdd` need not match the release.
        subsets: Subsets to add or replace, by name. Each is a list of test images, or the path of a file
            that lists them.
        category: The name or id of the class to score, in a set that labels several.
        max_detections: How many of each image's best detections count. By default it is 100, as in COCO.

    Raises:
        DatasetError: With the cause, if the dataset is missing or damaged.

    Example:
        >>> dataset = ssdd_eval.load_dataset("demo", subsets={"first": ["000001", "000009"]})
        >>> dataset.name, len(dataset.test.names), int(dataset.subsets["first"].sum())
        ('demo', 30, 2)
    """
    files = _find_root(open_files(Path(path)))
    about = _with_options(read_about(files), category, max_detections)
    if about.hidden_labels:
        return read_download(files, about, slug(name or about.name, "dataset"))
    folder_name = re.sub(r"[^a-z0-9_]+", "-", files.name.lower()).strip("-_")[:40]
    if not (name := name or about.name or (SSDD if is_release(files) else folder_name)):
        raise DatasetError(
            f"{files.where()} has no Latin letters to name it by. Give it a name ({option('name')})."
        )
    contents = _read_contents(files, about, slug(name, "dataset"))
    correction = (correction or about.correction).strip()
    _check_splits(contents, files)
    if name == SSDD and about.size_edges:
        raise DatasetError(
            f"SSDD's sizes are its paper's. Take size_edges out of {files.where('dataset.json')}, "
            f"or load it as another dataset ({option('name')})."
        )

    built_in, lacking = built_in_subsets(contents, files)
    if name == SSDD and not correction:
        contents, built_in = _official_part(contents, built_in)
    given = given_subsets(files, subsets or {}, contents)
    merged = built_in | given
    chosen = {
        subset: merged[subset] for subset in [*RULES, *given] if subset in merged and merged[subset].any()
    }

    notes = list(contents.notes)
    if is_release(files):
        notes += [
            f"There is no {subset} subset: it needs {what}."
            for subset, what in lacking.items()
            if subset not in given
        ]
    if not contents.image_paths:
        notes.append("There are no image files, only labels.")
    if truncated := name == SSDD and _has_integer_polygons(contents.test):
        notes.append(TRUNCATED)
    return Dataset(
        name=name,
        title=about.title or (official.TITLE if name == SSDD else name),
        test=contents.test,
        load_train=contents.load_train,
        subsets=chosen,
        subset_rules={subset: GIVEN if subset in given else RULES[subset] for subset in chosen},
        synthetic=about.synthetic,
        correction=correction,
        truncated=truncated,
        own_size_edges=about.size_edges,
        notes=tuple(notes),
        image_paths=contents.image_paths,
        files=files,
        max_detections=about.max_detections,
        category=contents.category,
        val_names=contents.val_names,
    )


def _with_options(about: About, category: str | int | None, max_detections: int | None) -> About:
    """What the caller asks for wins over dataset.json."""
    if max_detections is not None:
        about.max_detections = max_detections
    cap = about.max_detections
    if not isinstance(cap, int) or isinstance(cap, bool) or not 1 <= cap <= HIGHEST_CAP:
        raise DatasetError(f"{option('max_detections')} must be a whole number from 1 to {HIGHEST_CAP:,}.")
    if category is not None:
        if not isinstance(about.category, Category):
            about.category = category
        elif str(category).casefold() not in (about.category.name.casefold(), str(about.category.id)):
            raise DatasetError(f"This copy has only the category {about.category.name}, not {category}.")
    return about


def _read_contents(files: Files, about: About, name: str) -> Contents:
    if is_release(files):
        if about.category is not None and str(about.category).casefold() != "ship":
            raise DatasetError(f"{files.where()} has only the category ship, not {about.category}.")
        return read_release(files)
    if is_plain_coco(files) or not is_label_folders(files):
        check_label_folders(files, about)
        layout = read_plain_coco(files, about)
    else:
        layout = read_label_folders(files, about)
    # A COCO copy of SSDD may give its boxes the masks' areas, which would move SSDD's scores.
    return assemble(files, layout, about, boxes_have_own_area=name == SSDD)


def _official_part(contents: Contents, subsets: dict[str, Bools]) -> tuple[Contents, dict[str, Bools]]:
    """Without the kinds of label that differ from the release's, and with a note on each."""
    differences = official.check_test(contents.test, contents.train_names, subsets)
    kinds = [kind for kind in contents.test.labels if kind not in differences.kinds]
    checked = replace(
        contents,
        test=contents.test.of_kinds(kinds),
        load_train=contents.load_train and partial(official.checked_train, contents.load_train, kinds),
        notes=[*contents.notes, *official.notes_on(differences)],
    )
    return checked, {name: chosen for name, chosen in subsets.items() if name not in differences.subsets}


def _find_root(start: Files) -> Files:
    if isinstance(start, Folder) and not is_release(start):
        for folder in [start.path, *start.path.parents][:3]:
            if folder.name in VARIANTS:
                return Folder(folder.parent)
        parent = Folder(start.path.parent)
        if start.name.lower() == "annotations" and _is_other_set(parent):  # the images are beside it
            return parent
    level = [start]
    for _ in range(SEARCH_DEPTH + 1):
        below = [folder.within(child) for folder in level for child in folder.children()][:SEARCH_FOLDERS]
        roots = _roots_among(level, below)
        if len(roots) > 1:
            raise DatasetError(
                f"There are several datasets: {some(root.where() for root in roots)}. Give one."
            )
        if roots:
            return roots[0]
        level = below
    raise DatasetError(
        f"There is no dataset in {start.where()}. Give a folder or zip that holds the SSDD release "
        "(BBox_SSDD, RBox_SSDD and so on), COCO files named like train.json and test.json, VOC's "
        "Annotations, YOLO's images and labels, or DOTA's images and labelTxt."
    )


def _roots_among(level: Sequence[Files], below: Sequence[Files]) -> list[Files]:
    """The release comes first, since its parent folder often holds exports and converted labels too."""
    return (
        list(filter(is_release, level))
        or list(filter(has_usual_coco_names, level))
        or list(filter(is_release, below))
        or list(filter(_is_other_set, level))
        or [folder for folder in level if unsplit_files(folder) and not any(map(_is_other_set, below))]
    )


def _is_other_set(files: Files) -> bool:
    return is_plain_coco(files) or is_label_folders(files)


def _check_splits(contents: Contents, files: Files) -> None:
    if not contents.test.names:
        raise DatasetError(f"{files.where()} has no test images.")
    if both := set(contents.test.names).intersection(contents.train_names):
        raise DatasetError(f"{files.where()} has images in both its splits: {some(sorted(both))}.")
    # A split may come without pixels; with only some, the unseen subset would be wrong.
    for split, names in (("test", contents.test.names), ("training", contents.train_names)):
        missing = [name for name in names if name not in contents.image_paths]
        if 0 < len(missing) < len(names):
            raise DatasetError(f"{files.where()} is missing the files of the {split} images {some(missing)}.")


def _has_integer_polygons(split: Split) -> bool:
    ships = [rings for labels in split.labels.values() for rings in labels.polygons or ()]
    return bool(ships) and all(number.is_integer() for rings in ships for ring in rings for number in ring)
