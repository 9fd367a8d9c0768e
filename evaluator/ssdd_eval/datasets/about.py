"""The optional dataset.json, by which a set says what it is."""

import codecs

import msgspec

from ..errors import DatasetError
from .files import Files
from .model import LABEL_KINDS
from .standards import SizeEdges


class About(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str = ""
    title: str = ""
    synthetic: bool = False
    correction: str = ""
    tasks: list[str] = []  # the label kinds to take from its COCO files; all that they have, if empty
    size_edges: dict[str, SizeEdges] = {}  # by label kind
    hidden_labels: bool = False  # it is what entrants download, whose test images have no labels

    def __post_init__(self) -> None:
        for kind, (small, large) in self.size_edges.items():
            if kind not in LABEL_KINDS:
                raise ValueError(f"size_edges has {kind!r}, which is not one of {', '.join(LABEL_KINDS)}")
            if not 0 < small < large:
                raise ValueError(f"size_edges needs two areas above 0 for {kind}, the smaller one first")


def read_about(files: Files) -> About:
    if "dataset.json" not in files.children():
        return About()
    try:
        return msgspec.json.decode(files.read("dataset.json").removeprefix(codecs.BOM_UTF8), type=About)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DatasetError(f"{files.where('dataset.json')} is not valid: {error}.") from None
