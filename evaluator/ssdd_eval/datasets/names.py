"""Names of datasets, subsets and images, and lists of them."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from ..arrays import Bools
from ..errors import DatasetError

IMAGE_SUFFIX = re.compile(r"\.(jpe?g|png|bmp|tiff?|webp)$", re.IGNORECASE)
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trainval"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
SCENE_WORDS = ("inshore", "offshore")
# Far from the ids of any other tool, so that a file with those is refused, and not scored on wrong images.
FIRST_MADE_UP_ID = 1_000_001
SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


def slug(name: str, what: str) -> str:
    if not SLUG.fullmatch(name):
        raise DatasetError(f"{name!r} cannot name a {what}. Give a name of up to 40 of a-z, 0-9, - and _.")
    return name


def image_name(path: str) -> str:
    """Without folders or an image's extension."""
    return IMAGE_SUFFIX.sub("", path.replace("\\", "/").rpartition("/")[2])


def number_in(name: str) -> int | None:
    return int(name) if name.isascii() and name.isdigit() and len(name) <= 15 else None


def number_images(names: Sequence[str]) -> dict[str, int]:
    """Ids for images that have none: the number that is its name, or else a made-up one."""
    by_number = where_unique([number_in(name) for name in names])
    ids = {names[at]: number for number, at in by_number.items() if number is not None}
    unused = (number for number in count(FIRST_MADE_UP_ID) if number not in by_number)
    return {name: ids[name] if name in ids else next(unused) for name in names}


def words_in(path: str) -> list[str]:
    return re.findall(r"[a-z]+", path.lower())


def split_in(path: str) -> str | None:
    """The split that a file or folder is named after, if it is only one."""
    splits = {SPLIT_WORDS[word] for word in words_in(path) if word in SPLIT_WORDS}
    return splits.pop() if len(splits) == 1 else None


def where_unique[Key](keys: Sequence[Key]) -> dict[Key, int]:
    """The position of each key that occurs once. One that occurs twice tells no image from the other."""
    positions = dict(zip(keys, count()))
    if len(positions) < len(keys):
        positions = {key: positions[key] for key, times in Counter(keys).items() if times == 1}
    return positions


def some(names: Iterable[object], shown: int = 5) -> str:
    """The first few, for a message."""
    listed = [str(name)[:80] for name in names]
    more = f" and {len(listed) - shown} more" if len(listed) > shown else ""
    return ", ".join(listed[:shown]) + more


def decoded(data: bytes) -> str:
    """Label files come in many encodings. Only names can suffer from a wrong guess."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")


def parse_list(data: bytes, where: str) -> list[str]:
    """One image a line. A repeated line counts once."""
    try:
        lines = data.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise DatasetError(f"{where} is not UTF-8 text. It should hold one image name a line.") from None
    return list(dict.fromkeys(image_name(line.strip()) for line in lines if line.strip()))


def choose(wanted: Iterable[str | int], names: Sequence[str], what: str, split: str) -> Bools:
    """Marks the wanted images, each given as a name, a file name, or the number that is its name."""
    by_name, by_number = where_unique(names), where_unique([number_in(name) for name in names])
    by_number.pop(None, None)
    chosen = np.zeros(len(names), dtype=bool)
    unknown = []
    for name in (image_name(str(entry)) for entry in wanted):
        row = by_name.get(name, by_number.get(number_in(name)))
        if row is None:
            unknown.append(name)
        else:
            chosen[row] = True
    if unknown:
        raise DatasetError(f"{what} names images that are not in the {split} split: {some(unknown)}.")
    return chosen
