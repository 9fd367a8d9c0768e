"""A text file for each image, of `class score coordinates` in pixels, as the common mAP scripts read."""

import re
from collections import Counter
from itertools import takewhile

from ...errors import Refusal
from ..archives import Member
from ..checks import check_score_is_not_last
from ..image_index import ImageIndex
from ..rows import Rows, Wanted
from ..wording import no_detections
from .lines import WITHOUT_SCORE, LineLayout, Lines, as_numbers, choose_layout, first_fields
from .per_image import CLASS_NUMBER, LARGEST_SHARE, by_run, image_keys, is_named_like_image

NAME = "image-text"
TITLE = "A text file for each image"
# By the count of numbers after the class.
LAYOUTS = {
    5: LineLayout("bbox", "class score xmin ymin xmax ymax"),
    6: LineLayout("rbox", "class score cx cy w h angle"),
    9: LineLayout("rbox", "class score x1 y1 x2 y2 x3 y3 x4 y4"),
}
WILDEST_SHARE = 20  # of an image's side: early in training, YOLO's rotated boxes reach far over the edge
WORDS = re.compile(r"[^\d/\\]+")


def looks_like(member: Member) -> bool:
    category, numbers = _first_line(member)
    return len(numbers) in LAYOUTS and WORDS.fullmatch(category) is not None


def candidates(members: list[Member], index: ImageIndex) -> list[list[Member]]:
    is_named = [is_named_like_image(member, index) for member in members]
    starts = list(map(_first_line, members))
    # In a single file, a number at the start of a line is an image's id.
    is_folder = sum(len(category) < 3 and _has_score_then_pixels(numbers) for category, numbers in starts) > 2
    fits = [_fits(*start, index, named or is_folder) for start, named in zip(starts, is_named, strict=True)]
    # One odd line among YOLO's files does not make them this format.
    written = sum(named and not member.is_blank for member, named in zip(members, is_named, strict=True))
    if not any(fits) or 2 * sum(fits) <= written:
        return []
    # A damaged file among them must be refused, not passed over.
    return by_run([member for file, member in enumerate(members) if fits[file] or is_named[file]], index)


def parse(members: list[Member], wanted: Wanted) -> Rows:
    if not members[0].name:
        raise Refusal(
            "These lines start with a class, so this looks like one image's text file, which names no image. "
            "Zip the whole folder, or start each line with its test image's name."
        )
    lines = Lines(members, wanted.max_rows)
    if not lines.text:
        raise no_detections()
    counts = Counter(len(_first_line(member)[1]) for member in members if not member.is_blank)
    ((numbers, _),) = counts.most_common(1)
    layout = choose_layout(lines, LAYOUTS, numbers, "its class", wanted.label_kind)

    categories, names = [], {}
    for row, line in enumerate(lines.text):
        written = line.rsplit(None, numbers)[0]
        if written not in names:
            if as_numbers(written.split()[1:][-1:]):  # a number too many
                raise lines.malformed(row, layout.fields)
            names[written] = written.decode(errors="replace")
        categories.append(written)
    after_class = [line[len(written) :] for line, written in zip(lines.text, categories, strict=True)]
    table = lines.table(after_class, [("numbers", float, numbers)], layout.fields)["numbers"]
    check_score_is_not_last(table[:, 0], table[:, -1], layout.fields)
    return Rows(
        title=TITLE,
        where=lines.where,
        images=image_keys(members, lines),
        score=table[:, 0],
        geometry=table[:, 1:],
        categories=[names[written] for written in categories],
        box_format="xyxy",
    )


def _fits(category: str, numbers: list[float], index: ImageIndex, is_for_one_image: bool) -> bool:
    """Whether a line starts with a class, and is neither YOLO's nor one that starts with an image."""
    if len(numbers) not in (*LAYOUTS, *WITHOUT_SCORE):
        return False
    if CLASS_NUMBER.fullmatch(category.encode()):
        return is_for_one_image and _has_score_then_pixels(numbers)
    return index.by_name(category) is None and (is_for_one_image or bool(WORDS.fullmatch(category)))


def _has_score_then_pixels(numbers: list[float]) -> bool:
    if len(numbers) not in LAYOUTS or not 0 <= numbers[0] <= 1:
        return False
    may_end_in_score = len(numbers) == 9 and 0 < numbers[-1] < 1
    return max(numbers[1:]) > (WILDEST_SHARE if may_end_in_score else LARGEST_SHARE)


def _first_line(member: Member) -> tuple[str, list[float]]:
    """The class, which may be several words, and the numbers after it."""
    fields = first_fields(member)
    if len(fields) < 2:
        return "", []
    words = [fields[0], *takewhile(lambda field: as_numbers([field]) is None, fields[1:])]
    return b" ".join(words).decode(errors="replace"), as_numbers(fields[len(words) :]) or []
