"""Predictions that are Python objects: a model's outputs by image, or COCO rows.

Arrays and tensors are recognised by their methods, so that no framework is imported.
"""

import json
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple, TypeGuard

import msgspec
import numpy as np

from ..arrays import Floats
from ..errors import Refusal
from ..geometry.raster import encode_pixels
from .checks import check_categories, check_finite
from .formats import coco_json
from .limits import check_count
from .rows import LABEL_KIND_BY_NUMBERS, ImageKeys, MaskParser, Rle, Rows
from .wording import OUTPUTS_TITLE, no_detections, quote, where_in_outputs

SHIP_PROBABILITY = 0.5  # a pixel above it is part of the mask
WIDEST_TABLE = 10  # eight corner coordinates, a score and a class


def is_in_memory(source: object) -> TypeGuard[Sequence[Any] | Mapping[Any, Any]]:
    return isinstance(source, Mapping | list | tuple)


def is_outputs(source: object) -> TypeGuard[Mapping[Any, Any]]:
    """Whether it maps each image to what a model found in it. Any other mapping is a COCO document."""
    return isinstance(source, Mapping) and "annotations" not in source


def is_pixel_maps(source: object) -> bool:
    """Whether each image has one array of pixels, and not a list of detections."""
    first = next(iter(source.values()), None) if is_outputs(source) else None
    if isinstance(first, list):  # of rows of pixels, or of boxes, scores and masks
        return bool(first and isinstance(first[0], list) and first[0] and np.isscalar(first[0][0]))
    return hasattr(first, "shape") or hasattr(first, "__array_interface__")


def is_table(outputs: object) -> bool:
    """Whether one image's outputs are an array with a row for each detection, too narrow to be its pixels."""
    shape: Sequence[int] = getattr(outputs, "shape", ())
    return len(shape) == 2 and shape[1] <= WIDEST_TABLE


def as_array(value: Any, dtype: type | None = None) -> np.ndarray:
    """From lists, arrays or tensors. A tensor may be on a GPU, or part of a graph."""
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        try:
            value = tensor.numpy()
        except TypeError:  # NumPy has no bfloat16
            value = tensor.float().numpy()
    elif isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        value = [as_array(item) for item in value]
    return np.asarray(value, dtype=dtype)


def to_json(source: Sequence[Any] | Mapping[Any, Any]) -> bytes:
    if is_outputs(source):
        return Outputs.of(source).to_json()
    try:
        return json.dumps(source, default=_plain, separators=(",", ":")).encode()
    except (TypeError, ValueError) as error:
        raise Refusal(f"The predictions cannot be written as JSON: {error}.") from None


@dataclass(frozen=True, eq=False)
class Outputs:
    """A model's detections in all images, as columns. Scoring and uploading both start from these."""

    image: list[int | str]  # a COCO id or a name
    score: Floats
    boxes: Floats | None
    masks: list[Rle] | None

    @classmethod
    def of(cls, by_image: Mapping[Any, Any]) -> Outputs:
        every = [_read_image(name, outputs) for name, outputs in by_image.items()]
        found = [each for each in every if len(each.score)]
        if not found:
            return cls([], np.zeros(0), None, None)
        _check_alike(found)
        check_count(sum(len(each.score) for each in found))
        check_categories(np.unique(np.concatenate([each.categories for each in found])).tolist())

        image = [each.image for each in found for _ in range(len(each.score))]
        score = np.concatenate([each.score for each in found])
        box_parts = [each.boxes for each in found if each.boxes is not None]
        boxes = np.concatenate(box_parts) if box_parts else None
        masks = [mask for each in found for mask in each.masks or ()]
        # JSON cannot hold NaN, so it is refused here, alike for scoring and for uploading.
        check_finite(score, partial(where_in_outputs, image))
        if boxes is not None:
            check_finite(boxes, partial(where_in_outputs, image))
        return cls(image, score, boxes, masks or None)

    def to_rows(self, label_kind: str) -> Rows:
        """The same rows as `coco_json.parse` makes of `to_json()`."""
        if not self.image:
            raise no_detections()
        geometries: dict[coco_json.Layout, Floats | MaskParser] = {}
        if self.boxes is not None:
            geometries[coco_json.OUTPUT_BOXES[self.boxes.shape[1]]] = self.boxes
        if (masks := self.masks) is not None:
            geometries[coco_json.MASKS] = lambda rows: (masks[row] for row in rows)
        layout = coco_json.choose_layout(geometries, label_kind)
        return Rows(
            title=OUTPUTS_TITLE,
            where=partial(where_in_outputs, self.image),
            images=ImageKeys(self.image, file_names={key for key in set(self.image) if isinstance(key, str)}),
            score=self.score,
            geometry=geometries[layout],
            box_format=layout.box_format,
        )

    def to_json(self) -> bytes:
        """Each number is written with all its digits, so that it is read back exactly."""
        rows: list[dict[str, Any]] = [
            {"file_name" if isinstance(image, str) else "image_id": image, "score": score}
            for image, score in zip(self.image, self.score.tolist(), strict=True)
        ]
        columns: dict[str, list[Any]] = {}
        if self.boxes is not None:
            columns[coco_json.OUTPUT_BOXES[self.boxes.shape[1]].key] = self.boxes.tolist()
        if self.masks is not None:
            columns[coco_json.MASKS.key] = self.masks
        for key, column in columns.items():
            for row, value in zip(rows, column, strict=True):
                row[key] = value
        return coco_json.outputs_document(rows)


class ImageOutputs(NamedTuple):
    """A model's detections in one image."""

    image: int | str
    score: Floats
    boxes: Floats | None
    masks: list[Rle] | None
    categories: Floats  # empty if none are given

    def describe_shapes(self) -> str:
        shapes = [] if self.boxes is None else [f"boxes of {self.boxes.shape[1]} numbers"]
        return " and ".join(shapes if self.masks is None else [*shapes, "masks"])


def _named_parts(outputs: Any) -> Mapping[str, Any]:
    """One image's `boxes`, `scores`, `masks` and `labels`.

    Each kind of object that a model returns is taken apart here, and nowhere else.
    """
    if isinstance(outputs, Mapping):
        return outputs
    if hasattr(outputs, "shape"):
        raise ValueError("they are one array, which does not say what its columns are")
    return dict(zip(("boxes", "scores", "masks"), outputs, strict=False))


def _read_image(name: Any, outputs: Any) -> ImageOutputs:
    try:
        parts = {key: part for key, part in _named_parts(outputs).items() if part is not None}
        if "scores" not in parts:
            raise ValueError("there are no scores")
        score = as_array(parts["scores"], np.float64).ravel()
        boxes = _boxes(parts["boxes"]) if "boxes" in parts else None
        masks = _masks(parts["masks"]) if "masks" in parts else None
        categories = as_array(parts.get("labels", ()), np.float64).ravel()
        if len(score) and boxes is None and masks is None:
            raise ValueError("there are neither boxes nor masks")
        for key, column in (("boxes", boxes), ("masks", masks), ("labels", categories)):
            if column is not None and key in parts and len(column) != len(score):
                raise ValueError(
                    f"the {key} and the scores differ in length ({len(column)} and {len(score)})"
                )
        return ImageOutputs(_image_key(name), score, boxes, masks, categories)
    except (TypeError, ValueError, OverflowError) as error:
        raise Refusal(
            f"The outputs for the image {quote(name)} cannot be read: {error}. "
            'Give {"boxes": N×4, "scores": N, "masks": N×height×width}, with boxes or masks or both.'
        ) from None


def _image_key(name: Any) -> int | str:
    if isinstance(name, str | bytes | PurePath):
        text = name.decode() if isinstance(name, bytes) else str(name)
        return text.encode(errors="replace").decode()  # a path need not be UTF-8, but a file must
    number = as_array(name).item()
    if isinstance(number, float) and number.is_integer():
        return int(number)
    return operator.index(number)


def _boxes(given: Any) -> Floats:
    boxes = np.atleast_2d(as_array(given, np.float64))
    if not boxes.size:
        return np.zeros((0, 4))
    boxes = boxes.reshape(len(boxes), -1)
    if boxes.shape[1] not in LABEL_KIND_BY_NUMBERS:
        raise ValueError(f"a box has {boxes.shape[1]} numbers, and not 4, or 5 or 8 if it is rotated")
    return boxes


def _masks(given: Iterable[Any]) -> list[Rle]:
    masks = []
    for index, mask in enumerate(given):
        try:
            masks.append(_given_rle(mask) if isinstance(mask, Mapping) else _encode(as_array(mask)))
        except (TypeError, ValueError) as error:
            raise ValueError(f"the mask at index {index} {error}") from None
    return masks


def _given_rle(mask: Mapping[str, Any]) -> Rle:
    try:
        return msgspec.json.decode(json.dumps(mask, default=_plain), type=Rle, strict=False)
    except (TypeError, ValueError, msgspec.DecodeError) as error:
        raise ValueError(f"is not RLE, with `size` and `counts` ({error})") from None


def _encode(pixels: np.ndarray) -> Rle:
    """From a bitmap, or from probabilities."""
    if pixels.ndim == 3 and len(pixels) == 1:
        pixels = pixels[0]
    if pixels.ndim != 2 or not pixels.size:
        raise ValueError(f"has the shape {pixels.shape}")
    if pixels.dtype != bool:
        if not pixels.min() >= 0:
            raise ValueError("holds logits or NaN, so threshold it first")
        pixels = pixels > SHIP_PROBABILITY if pixels.dtype.kind == "f" else pixels > 0
    height, width = pixels.shape
    # Runs go down the columns, which is slow in memory. So only the columns that hold the ship are read.
    columns = np.flatnonzero(pixels.any(axis=0))
    left, right = (int(columns[0]), int(columns[-1]) + 1) if len(columns) else (0, 0)
    return Rle((height, width), encode_pixels(pixels[:, left:right].T, width, left).decode())


def _check_alike(found: Sequence[ImageOutputs]) -> None:
    first = found[0]
    for other in found:
        if other.describe_shapes() != first.describe_shapes():
            raise Refusal(
                f"The image {quote(other.image)} has {other.describe_shapes()}, but {quote(first.image)} has "
                f"{first.describe_shapes()}. Give every image the same kind of outputs."
            )


def _plain(value: Any) -> Any:
    """For `json.dumps`, which does not know these."""
    if isinstance(value, bytes):  # pycocotools' RLE counts
        return value.decode()
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"they hold a {type(value).__name__}")
