"""The optional dataset.json, by which a set says what it is."""

import codecs
import hashlib
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from ..errors import DatasetError
from ..protocol import MAX_PER_IMAGE
from .files import Files
from .model import LABEL_KINDS, Category, Dataset
from .rotated import ANGLES
from .standards import SizeEdges


class About(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str = ""
    title: str = ""
    synthetic: bool = False
    correction: str = ""
    tasks: list[str] = []  # the label kinds to take from its files; all that they have, if empty
    size_edges: dict[str, SizeEdges] = {}  # by label kind
    hidden_labels: bool = False  # it is what entrants download, whose test images have no labels
    max_detections: int = MAX_PER_IMAGE
    category: str | int | Category | None = None  # which to score; an export has the whole earlier choice
    angle: str | None = None  # of five-number rotated boxes
    val_images: tuple[str, ...] = ()  # of a download, which has no file for them
    label_folders: dict[str, str] = {}  # of an export: the digest of each folder that repeats its COCO files

    @classmethod
    def of(
        cls, dataset: Dataset, kinds: Sequence[str], label_folders: Mapping[str, str] | None = None
    ) -> About:
        """For an export or a download with these kinds of label."""
        is_hidden = not dataset.has_test_labels
        return cls(
            dataset.name,
            dataset.title,
            dataset.synthetic,
            dataset.correction,
            list(kinds),
            size_edges=dict(dataset.own_size_edges),
            hidden_labels=is_hidden,
            max_detections=dataset.max_detections,
            category=dataset.category,
            val_images=dataset.val_names if is_hidden else (),
            label_folders=dict(label_folders or {}),
        )

    def __post_init__(self) -> None:
        if self.angle not in (None, *ANGLES):
            raise ValueError(f"angle is not one of {', '.join(ANGLES)}")
        for kind, (small, large) in self.size_edges.items():
            if kind not in LABEL_KINDS:
                raise ValueError(f"size_edges has {kind!r}, which is not one of {', '.join(LABEL_KINDS)}")
            if not 0 < small < large:
                raise ValueError(f"size_edges needs two areas above 0 for {kind}, the smaller one first")


def digest_of(files: Iterable[tuple[str, bytes]]) -> str:
    """Of a folder's files, each as its name and content. Line ends may change, as Git changes them."""
    digest = hashlib.sha256()
    for name, content in sorted(files):
        digest.update(name.encode(errors="replace") + b"\0" + content.replace(b"\r\n", b"\n") + b"\0")
    return digest.hexdigest()


def check_label_folders(files: Files, about: About) -> None:
    """An export is loaded from its COCO files, which must not hide a change to its other label files."""
    for folder, digest in about.label_folders.items():
        is_inside = not folder.startswith("/") and ".." not in folder.split("/")
        names = files.children(folder) if is_inside else []
        labels = [name for name in names if name.endswith((".txt", ".xml", ".png"))]
        if labels and digest_of((name, files.read(f"{folder}/{name}")) for name in labels) != digest:
            raise DatasetError(
                f"The labels in {files.where(folder)} were changed after the export. To load them, remove "
                f"the JSON files in {files.where('annotations')}, which hold the labels as they were."
            )


def read_about(files: Files) -> About:
    if "dataset.json" not in files.children():
        return About()
    try:
        return msgspec.json.decode(files.read("dataset.json").removeprefix(codecs.BOM_UTF8), type=About)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DatasetError(f"{files.where('dataset.json')} is not valid: {error}.") from None
