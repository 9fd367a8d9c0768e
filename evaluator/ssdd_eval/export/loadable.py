"""The small files by which every export loads again as the same dataset.

Most formats cannot hold ids, areas, crowd regions or exact polygons, so the labels are also written as COCO.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress

import msgspec

from ..datasets.about import About, digest_of
from ..datasets.subsets import LISTS_FOLDER
from .coco_document import coco_content
from .parts import Export, File, text


def loadable(export: Export, label_files: Iterable[File] = (), image_suffix: str = "") -> Iterator[File]:
    """The format's own label files, and those that the loader reads. It notices if the former are changed."""
    dataset, kind = export.dataset, export.label_kind
    by_folder: dict[str, list[File]] = defaultdict(list)
    for path, content in label_files:
        folder, _, name = path.rpartition("/")
        by_folder[folder].append((name, content))
        yield path, content
    for part, split in export.splits.items():
        yield coco_path(part), msgspec.json.encode(coco_content(dataset, split, kind, image_suffix))
    for subset, chosen in dataset.subsets.items():
        if subset != "all":
            yield f"{LISTS_FOLDER}/{subset}.txt", text(compress(dataset.test.names, chosen))
    about = About.of(dataset, [kind], {folder: digest_of(files) for folder, files in by_folder.items()})
    about.val_images = ()  # val.json has them, and they may be others than the dataset's own
    yield "dataset.json", msgspec.json.encode(about)


def coco_path(part: str) -> str:
    return f"annotations/{part}.json"
