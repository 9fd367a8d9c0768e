"""What entrants download when the test labels are hidden. `datasets.download` loads it."""

import zipfile
from collections.abc import Iterator
from typing import IO

import msgspec

from ..datasets import Dataset
from ..datasets.about import About
from ..datasets.download import TEST_LIST, train_file
from .coco_document import coco_document
from .parts import File, image_files

README = """\
{title}

annotations/test.json     the test images' ids, names and sizes; their labels are hidden
annotations/train_*.json  the training labels, if there are any, as a COCO file for each kind
images/                   the images; the test images are left out if they are secret

Give this folder, or its zip, wherever a command asks for --data. For example:

    ssdd export for-training --task {task} --format yolo --data {name}
"""


def write_download(dataset: Dataset, out: IO[bytes], *, test_images: bool = True) -> None:
    """Holds one file in memory at a time, and `out` need not seek. The same data gives the same bytes."""
    with zipfile.ZipFile(out, "w") as archive:
        for path, content in _files(dataset.without_labels, test_images):
            member = zipfile.ZipInfo(f"{dataset.name}/{path}")
            member.external_attr = 0o644 << 16
            is_image = path.startswith("images/")  # compressed already
            archive.writestr(member, content, zipfile.ZIP_STORED if is_image else zipfile.ZIP_DEFLATED)


def _files(dataset: Dataset, test_images: bool) -> Iterator[File]:
    kinds = list(dataset.label_kinds)
    yield "README.txt", README.format(title=dataset.title, task=kinds[0], name=dataset.name).encode()
    yield "dataset.json", msgspec.json.encode(About.of(dataset, kinds))
    yield TEST_LIST, coco_document(dataset, dataset.test, kinds[0])
    for kind in kinds if dataset.train.names else ():
        yield train_file(kind), coco_document(dataset, dataset.train, kind)
    yield from image_files(dataset, dataset.train, "images/train")
    if test_images:
        yield from image_files(dataset, dataset.test, "images/test")
