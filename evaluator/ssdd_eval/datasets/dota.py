"""DOTA's labelTxt: a line for each object, with four corners, the class and whether it is difficult."""

from ..errors import DatasetError
from ..geometry.quads import box_around
from .coco import Annotation
from .label_files import LabelFile, SizeOfImage, lines_of, numbers_of

HEADERS = ("imagesource", "gsd", "acquisition")


def is_dota_line(words: list[str]) -> bool:
    return words[0].lower().startswith(HEADERS) or (len(words) > 8 and words[8][0].isalpha())


def parse_dota(data: bytes, where: str, size_of_image: SizeOfImage) -> LabelFile:
    ships, difficult = [], 0
    for line, words in lines_of(data, where):
        if words[0].lower().startswith(HEADERS):
            continue
        if len(words) < 9:
            raise DatasetError(f"{line} needs eight coordinates and a class, as DOTA writes them.")
        corners, name = numbers_of(words[:8], line), words[8:]
        if len(name) > 1 and name[-1].isdecimal():
            difficult += name.pop() != "0"
        ships.append(
            Annotation(category_id=" ".join(name).casefold(), bbox=box_around(corners), poly=corners)
        )
    return LabelFile(size_of_image(), ships, difficult)
