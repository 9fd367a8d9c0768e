"""Ties the names and ids in a file to the test images.

A key is what a row gives for its image. Its meaning is that key once the file's own ids are looked up in
its list of images: then a number is one of the dataset's ids, and a text is a name.
"""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..datasets.model import Dataset
from ..errors import Refusal
from ..options import option
from .archives import unpack
from .formats import coco_json
from .image_index import FirstRulesIndex, ImageIndex, name_spellings
from .limits import MAX_MEMBERS
from .row_values import RowValues
from .rows import ImageKeys, ListedImage, MixUp, Rows, Where
from .sources import File, to_file
from .wording import a_few, quote

Key = int | str
PLAIN_NUMBER = re.compile(r"0|[1-9][0-9]{0,18}")
GIVE_ID_MAP = (
    "Add the COCO annotation file that you tested with, which maps its ids to file names "
    f"({option('id_map')})."
)
NUMBERS_ARE_NAMES = (
    "The image ids look like the numbers in the images' names, but the annotation file gives the images "
    f"other ids. Give each row a file_name instead. If they are ids: {GIVE_ID_MAP}"
)
NAMES_ARE_IDS = (
    "The image ids are written as text and read as the images' names, but they look like ids. "
    "Write them as numbers, or give each row a file_name."
)
# DOTA's tools name a tile NAME__SIZE__LEFT___TOP. Others add its place or its number to the image's name.
DOTA_TILE = re.compile(r".+__[\d.]+__\d+___\d+")
TILE_SUFFIX = re.compile(r"([_-]+[a-z]{0,4}\d+){2,6}|[_-]+(tile|patch|crop|slice)[\d_-]*", re.IGNORECASE)
UNMERGED_TILES = (
    "They look like tiles (patches) cut from the images. Merge the tiles' detections back into whole images "
    "first: merge_patches=True in MMRotate's DOTAMetric, or ResultMerge in the DOTA devkit."
)
UNNAMED = re.compile(r"image\d+\.jpg")
MADE_UP_NAMES = (
    "Ultralytics makes up such names for images that it gets as arrays. "
    "Predict on the files, or give dict(zip(names, results))."
)


def locate(
    images: ImageKeys, where: Where, dataset: Dataset, index: ImageIndex, listed: Sequence[ListedImage]
) -> tuple[Ints, MixUp[Ints] | None]:
    """Each row's image in the index, and what it would be if the file mixed up ids and names.

    `listed` is the id map or the file's own list of images, and may be empty.
    """
    keys: list[Key] = images.by_row.distinct
    if None in keys:
        raise Refusal(f"{where(images.by_row.first_row(None))} has no image_id or file_name.")
    listed_by_id = _by_id(listed)
    first_rules = isinstance(index, FirstRulesIndex)
    if first_rules:
        ids = {key for key in keys if isinstance(key, int) or key in listed_by_id}
    else:
        ids = _keys_that_are_ids(keys, images, index, listed_by_id)
    if listed and (unlisted := [key for key in keys if key in ids and str(key) not in listed_by_id]):
        raise Refusal(
            f"The image ids {a_few(unlisted)} are not among the images of the annotation file. "
            f"Give the one that the predictions were made with ({option('id_map')})."
        )

    meaning = {key: _meaning_of_id(key, listed_by_id) if key in ids else key for key in keys}
    if index.name_by_text_id:
        meaning |= _names_of_text_ids(meaning, images, index, listed_by_id)
    image_by_key = {key: image for key in keys if (image := index.find(meaning[key])) is not None}
    if unknown := [key for key in keys if key not in image_by_key]:
        first = where(images.by_row.first_row(unknown[0]))
        raise _outside_split(first, [meaning[key] for key in unknown], list(meaning.values()), dataset, index)
    if not first_rules:
        _check_not_merged(image_by_key, meaning, ids if listed else (), index)
    return _by_row(image_by_key, images), _mix_up(image_by_key, ids, images, index)


def read_id_map(id_map: File) -> list[ListedImage]:
    return coco_json.parse_id_map(unpack(to_file(id_map), MAX_MEMBERS))


def find_images(keys: Sequence[Key], where: Where, dataset: Dataset, id_map: File | None = None) -> Ints:
    """The test image of each name or id. Past the last test image come the withdrawn ones."""
    listed = [] if id_map is None else read_id_map(id_map)
    image, _ = locate(
        ImageKeys(RowValues.of(keys)), where, dataset, ImageIndex.of_test_split(dataset), listed
    )
    return image


def same_by_current_rules(image: Ints, rows: Rows, dataset: Dataset, listed: Sequence[ListedImage]) -> bool:
    try:
        current, _ = locate(rows.images, rows.where, dataset, ImageIndex.of_test_split(dataset), listed)
    except Refusal:
        return False
    return np.array_equal(image, current)


def scale_from_stated_sizes(
    listed: Sequence[ListedImage], dataset: Dataset, index: ImageIndex
) -> Floats | None:
    """For each test image, its true width and height over the listed ones. None if all are the same."""
    size = dataset.test.size
    stated = size.astype(float)
    for entry in listed:
        image = index.find(entry.file_name or entry.id)
        if image is not None and image < len(size) and entry.width and entry.height:
            if not (1 <= entry.width < np.inf and 1 <= entry.height < np.inf):
                raise Refusal(f"The annotation file gives the image {quote(entry.id)} an impossible size.")
            stated[image] = entry.width, entry.height
    return None if (stated == size).all() else size / stated


def _by_row(image_by_key: Mapping[Key, int], images: ImageKeys) -> Ints:
    return np.array([image_by_key[key] for key in images.by_row.distinct], np.int64).take(images.by_row.index)


def _by_id(listed: Sequence[ListedImage]) -> dict[str, ListedImage]:
    by_id: dict[str, ListedImage] = {}
    for entry in listed:
        first = by_id.setdefault(str(entry.id), entry)
        if first.file_name != entry.file_name:
            raise Refusal(f"The annotation file gives the id {quote(entry.id)} to two images.")
    return by_id


def _keys_that_are_ids(
    keys: list[Key], images: ImageKeys, index: ImageIndex, listed_by_id: Mapping[str, ListedImage]
) -> set[Key]:
    """A number is an id, and a file_name is a name. Other texts are decided together, for the whole file."""
    numbers: set[Key] = {key for key in keys if isinstance(key, int)}
    texts = [key for key in keys if isinstance(key, str) and key not in images.file_names]
    if not listed_by_id:
        numbers_as_text = {key for key in texts if key in images.text_ids and PLAIN_NUMBER.fullmatch(key)}
        return numbers if numbers_as_text.issubset(index.names) else numbers | numbers_as_text
    listed_names = {name for entry in listed_by_id.values() for name in name_spellings(entry.file_name or "")}
    # Where both fit, an image_id is an id, and the name on a line of text or on a label file is a name.
    are_listed_ids = images.text_ids and all(key in listed_by_id for key in texts)
    if listed_names.issuperset(texts) and not are_listed_ids:
        return numbers
    return numbers.union(key for key in texts if key in listed_by_id or PLAIN_NUMBER.fullmatch(key))


def _meaning_of_id(id_: Key, listed_by_id: Mapping[str, ListedImage]) -> Key:
    if not listed_by_id:
        return int(id_)
    entry = listed_by_id[str(id_)]
    return entry.file_name or entry.id


def _names_of_text_ids(
    meaning: Mapping[Key, Key], images: ImageKeys, index: ImageIndex, listed_by_id: Mapping[str, ListedImage]
) -> dict[Key, Key]:
    """Where a dataset's ids are texts, one is meant if it was written as an id, or if it is no name."""
    names: dict[Key, Key] = {}
    for key, meant in meaning.items():
        is_image_id = not listed_by_id and (isinstance(key, int) or key in images.text_ids)
        if str(meant) in index.name_by_text_id and (is_image_id or index.find(meant) is None):
            names[key] = index.name_by_text_id[str(meant)]
    return names


def _check_not_merged(
    image_by_key: Mapping[Key, int],
    meaning: Mapping[Key, Key],
    listed_ids: Collection[Key],
    index: ImageIndex,
) -> None:
    """Refuses two images of the file that would be scored as one."""
    first_ids: dict[int, str] = {}
    first_names: dict[tuple[int, str], str] = {}
    for key, image in image_by_key.items():
        if key in listed_ids:
            first_id = first_ids.setdefault(image, str(key))
            if first_id != str(key):
                raise Refusal(
                    f"The annotation file gives the test image {quote(index.names[image])} two ids, "
                    f"{quote(first_id)} and {quote(str(key))}. Predict on each test image once."
                )
        path = meaning[key]
        if isinstance(path, str):
            name = name_spellings(path).bare
            first_name = first_names.setdefault((image, name.lower()), name)
            if first_name != name:
                raise Refusal(
                    f"The names {quote(first_name)} and {quote(name)} differ only in letter case, and the "
                    f"test split has one such image, {quote(index.names[image])}. Keep only its rows."
                )


def _mix_up(
    image_by_key: Mapping[Key, int], ids: Collection[Key], images: ImageKeys, index: ImageIndex
) -> MixUp[Ints] | None:
    """Where the ids are not the names' numbers, an image_id can fit one image as each."""
    other_image, message = dict(image_by_key), NUMBERS_ARE_NAMES
    for key in image_by_key:
        if not (key >= 0 if isinstance(key, int) else PLAIN_NUMBER.fullmatch(key)):
            continue
        if key in ids:
            image = index.by_number_in_name(int(key))
        elif key in images.text_ids:
            image, message = index.by_id(int(key)), NAMES_ARE_IDS
        else:
            continue
        if image is None:
            return None
        other_image[key] = image
    return None if other_image == image_by_key else MixUp(_by_row(other_image, images), message)


def _outside_split(
    where: str, unknown: list[Key], every: list[Key], dataset: Dataset, index: ImageIndex
) -> Refusal:
    return Refusal(
        f"{where} names an image outside the test split, as do {len(unknown):,} of the file's {len(every):,} "
        f"image names in all: {a_few(unknown)}. {_likely_cause(unknown, every, dataset, index)}"
    )


def _is_tile(path: str, index: ImageIndex) -> bool:
    name = name_spellings(path).bare
    cuts = (cut for cut in range(1, len(name)) if TILE_SUFFIX.fullmatch(name, cut))
    return bool(DOTA_TILE.fullmatch(name)) or any(index.by_name(name[:cut]) is not None for cut in cuts)


def _likely_cause(unknown: list[Key], every: list[Key], dataset: Dataset, index: ImageIndex) -> str:
    if isinstance(unknown[0], str) and _is_tile(unknown[0], index):
        return UNMERGED_TILES
    if all(UNNAMED.fullmatch(str(key)) for key in unknown):
        return MADE_UP_NAMES
    numbers = [int(key) for key in map(str, every) if PLAIN_NUMBER.fullmatch(key)]
    if len(numbers) == len(every):
        if all(index.by_number_in_name(number) is not None for number in numbers):
            return NUMBERS_ARE_NAMES
        # A count from 0 or 1 has few gaps, and stops at about the number of test images.
        if len(numbers) > 1 and max(numbers) <= min(len(dataset.test.names), 2 * len(numbers)):
            return (
                f"The ids run from {min(numbers)} to {max(numbers)}, so they look sequential. {GIVE_ID_MAP}"
            )
    training = ImageIndex(dataset.train.names, dataset.train.ids.tolist())
    training_ids = set(dataset.train.text_ids)
    if all(str(key) in training_ids or training.find(key) is not None for key in unknown):
        cause = (
            "They are training images, so this looks like another split. Predict on the official test split "
            "(split=test in Ultralytics). To score an export's validation images, run ssdd score --split val."
        )
        return f"{cause} If the ids are your own numbering instead: {GIVE_ID_MAP}" if numbers else cause
    return (
        f"Test images are named like {quote(dataset.test.names[0])}. If yours were renumbered: {GIVE_ID_MAP}"
    )
