"""Ties the names and ids in a file to the test images."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..datasets.model import Dataset
from ..errors import Refusal
from ..options import option
from .image_index import FirstRulesIndex, ImageIndex, name_spellings
from .rows import ListedImage, Rows
from .wording import a_few, quote

Key = int | str
PLAIN_NUMBER = re.compile(r"0|[1-9][0-9]{0,18}")
GIVE_MAP = (
    "Add the COCO annotation file that you tested with, which maps its ids to file names "
    f"({option('id_map')})."
)
NUMBERS_ARE_NAMES = (
    "The image ids look like the numbers in the images' names, but the annotation file gives the images "
    f"other ids. Give each row a file_name instead. If they are ids: {GIVE_MAP}"
)
NAMES_ARE_IDS = (
    "The image ids are written as text and read as the images' names, but they look like ids. "
    "Write them as numbers, or give each row a file_name."
)


class Located(NamedTuple):
    image: Ints  # for each row; past the last test image come the withdrawn ones
    scale: Floats | None  # for each test image, the factors that take the file's x and y to its pixels
    rival: tuple[Ints, str] | None  # each row's image if ids and names were mixed up, and what to say of it


def locate(rows: Rows, dataset: Dataset, index: ImageIndex, listed: Sequence[ListedImage]) -> Located:
    """`listed` is the id map or the file's own list of images, and may be empty."""
    distinct = dict.fromkeys(rows.image)
    if None in distinct:
        raise Refusal(f"{rows.place(rows.image.index(None))} has no image_id or file_name.")
    keys = [key for key in distinct if key is not None]
    entries = _entries_by_id(listed)
    first_rules = isinstance(index, FirstRulesIndex)
    if first_rules:
        ids = {key for key in keys if isinstance(key, int) or key in entries}
    else:
        ids = _keys_that_are_ids(keys, rows, index, entries)
    if entries and (unlisted := [key for key in keys if key in ids and str(key) not in entries]):
        raise Refusal(
            f"The image ids {a_few(unlisted)} are not among the images of the annotation file. "
            f"Give the one that the predictions were made with ({option('id_map')})."
        )
    # From here on, a number is one of the dataset's ids and a text is a name.
    meant = {key: _meaning(key, entries) if key in ids else key for key in keys}
    found = {key: image for key in keys if (image := _find(meant[key], index)) is not None}
    if unknown := [key for key in keys if key not in found]:
        place = rows.place(rows.image.index(unknown[0]))
        raise _outside_split(place, [meant[key] for key in unknown], list(meant.values()), dataset, index)
    if not first_rules:
        _check_not_merged(found, meant, ids if entries else (), index)

    scale = dataset.test.size.astype(float) if rows.normalised else _scale_back(listed, dataset, index)
    rival = _mixed_up(found, ids, rows, index)
    return Located(_by_row(found, rows), scale, rival)


def find_images(keys: Sequence[Key], where: Callable[[int], str], dataset: Dataset) -> Ints:
    """The test image of each name or id. Past the last test image come the withdrawn ones."""
    rows = Rows("", keys, np.zeros(0), (), np.zeros(0), where)
    return locate(rows, dataset, ImageIndex.of_test_split(dataset), ()).image


def same_by_current_rules(image: Ints, rows: Rows, dataset: Dataset, listed: Sequence[ListedImage]) -> bool:
    try:
        return np.array_equal(image, locate(rows, dataset, ImageIndex.of_test_split(dataset), listed).image)
    except Refusal:
        return False


def _by_row(found: Mapping[Key, int], rows: Rows) -> Ints:
    return np.fromiter(map(found.get, rows.image), np.int64, len(rows.image))  # type: ignore[arg-type]


def _entries_by_id(listed: Sequence[ListedImage]) -> dict[str, ListedImage]:
    entries: dict[str, ListedImage] = {}
    for entry in listed:
        if entries.setdefault(str(entry.id), entry).file_name != entry.file_name:
            raise Refusal(f"The annotation file gives the id {quote(entry.id)} to two images.")
    return entries


def _keys_that_are_ids(
    keys: list[Key], rows: Rows, index: ImageIndex, entries: Mapping[str, ListedImage]
) -> set[Key]:
    """A number is an id, and a file_name is a name. Other texts are decided together, for the whole file."""
    numbers: set[Key] = {key for key in keys if isinstance(key, int)}
    texts = [key for key in keys if isinstance(key, str) and key not in rows.file_names]
    if not entries:
        unsure = {key for key in texts if key in rows.text_ids and PLAIN_NUMBER.fullmatch(key)}
        return numbers.union(() if unsure.issubset(index.names) else unsure)
    listed = {name for entry in entries.values() for name in name_spellings(entry.file_name or "")}
    # Where both fit, an image_id is an id, and the name on a line of text or on a label file is a name.
    if listed.issuperset(texts) and not (rows.text_ids and all(key in entries for key in texts)):
        return numbers
    return numbers.union(key for key in texts if key in entries or PLAIN_NUMBER.fullmatch(key))


def _meaning(id_: Key, entries: Mapping[str, ListedImage]) -> Key:
    if not entries:
        return int(id_)
    entry = entries[str(id_)]
    return entry.file_name or entry.id


def _find(key: Key, index: ImageIndex) -> int | None:
    return index.by_id(key) if isinstance(key, int) else index.by_name(key)


def _check_not_merged(
    found: Mapping[Key, int], meant: Mapping[Key, Key], listed_ids: Collection[Key], index: ImageIndex
) -> None:
    """Refuses two images of the file that would be scored as one."""
    first_id: dict[int, str] = {}
    first_name: dict[tuple[int, str], str] = {}
    for key, image in found.items():
        if key in listed_ids and first_id.setdefault(image, str(key)) != str(key):
            raise Refusal(
                f"The annotation file gives the test image {quote(index.names[image])} two ids, "
                f"{quote(first_id[image])} and {quote(str(key))}. Predict on each test image once."
            )
        if isinstance(path := meant[key], str):
            name = name_spellings(path)[2]
            if (other := first_name.setdefault((image, name.lower()), name)) != name:
                raise Refusal(
                    f"The names {quote(other)} and {quote(name)} differ only in letter case, and the test "
                    f"split has one such image, {quote(index.names[image])}. Keep only its rows."
                )


def _mixed_up(
    found: Mapping[Key, int], ids: Collection[Key], rows: Rows, index: ImageIndex
) -> tuple[Ints, str] | None:
    """Where the ids are not the names' numbers, an image_id can fit one image as each."""
    other, message = dict(found), NUMBERS_ARE_NAMES
    for key in found:
        if not PLAIN_NUMBER.fullmatch(str(key)):
            continue
        if key in ids:
            image = index.by_number_in_name(int(key))
        elif key in rows.text_ids:
            image, message = index.by_id(int(key)), NAMES_ARE_IDS
        else:
            continue
        if image is None:
            return None
        other[key] = image
    return None if other == found else (_by_row(other, rows), message)


def _scale_back(listed: Sequence[ListedImage], dataset: Dataset, index: ImageIndex) -> Floats | None:
    size = dataset.test.size
    stated = size.astype(float)
    for entry in listed:
        image = _find(entry.file_name or entry.id, index)
        if image is not None and image < len(size) and entry.width and entry.height:
            if not (1 <= entry.width < np.inf and 1 <= entry.height < np.inf):
                raise Refusal(f"The annotation file gives the image {quote(entry.id)} an impossible size.")
            stated[image] = entry.width, entry.height
    return None if (stated == size).all() else size / stated


def _outside_split(
    place: str, unknown: list[Key], every: list[Key], dataset: Dataset, index: ImageIndex
) -> Refusal:
    numbers = [int(key) for key in map(str, every) if PLAIN_NUMBER.fullmatch(key)]
    training = ImageIndex(dataset.train.names, dataset.train.ids.tolist())
    all_numbers = len(numbers) == len(every)
    # A count from 0 or 1 has few gaps, and stops at about the number of test images.
    counted = (
        all_numbers and len(every) > 1 and max(numbers) <= min(len(dataset.test.names), 2 * len(numbers))
    )
    if all_numbers and all(index.by_number_in_name(number) is not None for number in numbers):
        hint = NUMBERS_ARE_NAMES
    elif counted:
        hint = f"The ids run from {min(numbers)} to {max(numbers)}, so they look sequential. {GIVE_MAP}"
    elif all(_find(key, training) is not None for key in unknown):
        hint = (
            "They are training images, so this looks like another split. Predict on the official test split."
        )
        hint += f" If the ids are your own numbering instead: {GIVE_MAP}" if numbers else ""
    else:
        hint = (
            f"Test images are named like {quote(dataset.test.names[0])}. If yours were renumbered: {GIVE_MAP}"
        )
    return Refusal(
        f"{place} names an image outside the test split, as do {len(unknown):,} of the file's {len(every):,} "
        f"image names in all: {a_few(unknown)}. {hint}"
    )
