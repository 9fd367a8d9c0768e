"""DOTA's layout, as MMRotate reads it: PNG images, and four corners, the class, and 0 for not difficult."""

import io
from collections.abc import Iterator

from ..datasets import Dataset
from ..errors import DatasetError
from .loadable import loadable
from .parts import Export, File, class_name, spaced, text


def dota_files(export: Export) -> Iterator[File]:
    yield from loadable(export, _label_files(export), ".png")
    for part, split in export.splits.items():
        for name in filter(export.dataset.has_image, split.names):
            yield f"{part}/images/{name}.png", _as_png(export.dataset, name)


def _label_files(export: Export) -> Iterator[File]:
    one_word = "-".join(class_name(export.dataset).split())
    for part, split in export.labelled_splits.items():
        labels = split.labels[export.label_kind]
        for name, rows in zip(split.names, labels.rows_by_image(len(split.names)), strict=True):
            lines = (f"{spaced(labels.shapes.outline(row)[0])} {one_word} 0" for row in rows)
            yield f"{part}/labelTxt/{name}.txt", text(lines)


def _as_png(dataset: Dataset, name: str) -> bytes:
    """With the same pixels. MMRotate 0.3 looks for no other suffix."""
    from PIL import Image  # slow to import

    stored, file = dataset.read_image(name), io.BytesIO()
    if stored.startswith(b"\x89PNG"):
        return stored
    try:
        with Image.open(io.BytesIO(stored)) as image:
            # Speckle hardly compresses, however long one tries.
            image.save(file, "PNG", compress_level=1)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        cause = "it is not an image" if isinstance(error, Image.UnidentifiedImageError) else error
        raise DatasetError(f"{dataset.image_file_name(name)} cannot be written as PNG: {cause}.") from None
    return file.getvalue()
