"""The optional dataset.json, by which a set says what it is."""

import codecs

import msgspec

from ..errors import DatasetError
from .files import Files


class About(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str = ""
    title: str = ""
    synthetic: bool = False
    correction: str = ""
    tasks: list[str] = []  # which of those that its COCO files could serve; all, if empty


def read_about(files: Files) -> About:
    if "dataset.json" not in files.children():
        return About()
    try:
        return msgspec.json.decode(files.read("dataset.json").removeprefix(codecs.BOM_UTF8), type=About)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DatasetError(f"{files.where('dataset.json')} is not valid: {error}.") from None
