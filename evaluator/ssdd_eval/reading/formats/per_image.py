"""What the formats with a text file for each image share."""

import re
from collections import defaultdict

from ..archives import Member
from ..image_index import ImageIndex
from ..row_values import RowValues
from ..rows import ImageKeys
from .lines import Lines

CLASS_NUMBER = re.compile(rb"\d{1,2}(\.0*(e\+00)?)?")
LARGEST_SHARE = 2  # of an image's side: a larger number is in pixels


def image_name(member: Member) -> str:
    return re.sub(r"(?i)\.txt$", "", member.name.rpartition("/")[2])


def is_named_like_image(member: Member, index: ImageIndex) -> bool:
    return member.name.lower().endswith(".txt") and index.by_name(image_name(member)) is not None


def by_run(files: list[Member], index: ImageIndex) -> list[list[Member]]:
    """Two files for one image mean that there are several runs, each in its folder."""
    if not files:
        return []
    images: set[int | str] = set()
    for name in map(image_name, files):
        image = index.by_name(name)
        images.add(name if image is None else image)
    if len(images) == len(files):
        return [files]
    by_folder = defaultdict(list)
    for member in files:
        by_folder[member.folder].append(member)
    return list(by_folder.values())


def image_keys(files: list[Member], lines: Lines) -> ImageKeys:
    counts = list(lines.count_by_file())
    names = [image_name(member) for member, count in zip(files, counts, strict=True) if count]
    return ImageKeys(RowValues.repeating(names, [count for count in counts if count]))
