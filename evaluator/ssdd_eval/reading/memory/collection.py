"""What the argument `predictions` may be in memory, and how each image's outputs are found in it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np

from ...errors import Refusal
from ..wording import WrongShapes, quote
from .frameworks import holds_one_image, image_of, is_image_key, is_table
from .outputs import Outputs
from .values import as_array, plain, shape_of

COCO_COLUMNS = 7  # image id, x, y, width, height, score and category, as pycocotools' loadRes takes them
NAME_THEM = "Give dict(zip(names, outputs)), with the test images' names"


def is_in_memory(source: object) -> bool:
    if hasattr(source, "read"):  # an open file is iterable too
        return False
    is_collection = isinstance(source, Iterable) and not isinstance(source, str | bytes | bytearray)
    return is_collection or holds_one_image(source)


def is_pixel_maps(source: object) -> bool:
    """Whether it maps each image to one array, and not to a list of detections."""
    first = next(iter(source.values()), None) if _is_by_image(source) else None  # type: ignore[attr-defined]
    if isinstance(first, list):  # of rows of pixels, or of boxes, scores and masks
        return bool(first and isinstance(first[0], list) and first[0] and np.isscalar(first[0][0]))
    return hasattr(first, "shape") or hasattr(first, "__array_interface__")


def gather(source: Any, label_kind: str) -> Outputs | bytes:
    """A model's outputs, or else the file that the source stands for. An iterator is read once."""
    if hasattr(source, "to_csv") and hasattr(source, "columns"):  # a pandas DataFrame
        return source.to_csv(index=any(source.index.names)).encode(errors="replace")
    if holds_one_image(source):
        return Outputs.of([_named(source, "`predictions`")], label_kind)
    if _is_by_image(source):
        if is_pixel_maps(source) and not any(map(_may_be_detections, source.values())):
            raise WrongShapes("png")
        return Outputs.of(source.items(), label_kind)
    if isinstance(source, Mapping):
        return _dump(source)
    if hasattr(source, "shape"):
        return _from_coco_array(source)

    items = iter(source)
    first = next(items, items)
    if first is items:
        return _dump([])
    every = chain([first], items)
    if isinstance(first, Mapping) and not holds_one_image(first):
        return _dump(list(every))
    return Outputs.of(_each_named(every), label_kind)


def to_json(source: Any, label_kind: str) -> bytes:
    gathered = gather(source, label_kind)
    return gathered if isinstance(gathered, bytes) else gathered.to_json()


def _is_by_image(source: object) -> bool:
    """Any other mapping is a COCO document, or one image's outputs."""
    return isinstance(source, Mapping) and "annotations" not in source and not holds_one_image(source)


def _may_be_detections(outputs: Any) -> bool:
    return is_table(outputs) or not is_pixel_maps({"": outputs})


def _each_named(items: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    return (_named(item, f"`predictions[{position}]`") for position, item in enumerate(items))


def _named(item: Any, where: str) -> tuple[Any, Any]:
    """An image's name or id, and its outputs."""
    if isinstance(item, list | tuple) and len(item) == 2 and is_image_key(item[0]):
        return item[0], item[1]
    if isinstance(item, list | tuple) and len(item) == 1:  # a batch of one image
        (item,) = item
    if isinstance(item, str) or (name := image_of(item)) is None:
        keys = ", or a file_name or an image_id in each dict" if isinstance(item, Mapping) else ""
        raise Refusal(f"{where} ({quote(type(item).__name__)}) does not name its image. {NAME_THEM}{keys}.")
    return name, item


def _from_coco_array(source: Any) -> Outputs:
    shape = shape_of(source)
    try:
        if shape[1:] == (COCO_COLUMNS,):
            return Outputs.of_coco_array(as_array(source, np.float64))
    except TypeError, ValueError:
        pass
    raise Refusal(
        f"`predictions` is one array of the shape {shape}, which names no image. {NAME_THEM}, or "
        f"{COCO_COLUMNS} columns of numbers: the image's id, x, y, width, height, the score and the category."
    )


def _dump(rows: Any) -> bytes:
    try:
        return json.dumps(rows, default=plain, separators=(",", ":")).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise Refusal(f"`predictions` cannot be written as JSON: {error}.") from None
