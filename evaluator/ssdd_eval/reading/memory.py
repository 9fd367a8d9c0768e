"""A model's outputs as COCO results JSON. Arrays and tensors are recognised by their methods."""

import json
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from ..errors import Refusal
from ..geometry.raster import encode_pixels
from .wording import quote

OUTPUTS = ("boxes", "scores", "masks")


def is_pixel_maps(source: object) -> bool:
    """Whether each image has one array of pixels, and not a list of detections."""
    first = next(iter(source.values()), None) if isinstance(source, Mapping) else None
    if isinstance(first, list):  # of rows of pixels, or of boxes, scores and masks
        return bool(first and isinstance(first[0], list) and first[0] and np.isscalar(first[0][0]))
    return hasattr(first, "shape") or hasattr(first, "__array_interface__")


def to_json(source: Sequence[Any] | Mapping[Any, Any]) -> bytes:
    if isinstance(source, Mapping) and "annotations" not in source:
        source = [row for name, outputs in source.items() for row in _rows(name, outputs)]
    try:
        return json.dumps(source, default=_plain, separators=(",", ":")).encode()
    except (TypeError, ValueError) as error:
        raise Refusal(f"The predictions cannot be written as JSON: {error}.") from None


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):  # pycocotools' RLE counts
        return value.decode()
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"they hold a {type(value).__name__}")


def _rows(name: Any, outputs: Any) -> list[dict[str, Any]]:
    """`outputs` is a mapping with some of OUTPUTS and `labels`, or a tuple of OUTPUTS in order."""
    try:
        parts = outputs if isinstance(outputs, Mapping) else dict(zip(OUTPUTS, outputs, strict=False))
        if parts.get("scores") is None:
            raise ValueError("there are no scores")
        columns: dict[str, list[Any]] = {"score": as_array(parts["scores"]).reshape(-1).tolist()}
        if parts.get("boxes") is not None:
            boxes = np.atleast_2d(as_array(parts["boxes"]))
            boxes = boxes.reshape(len(boxes), -1) if boxes.size else np.zeros((0, 4))
            columns["xyxy" if boxes.shape[1] == 4 else "bbox"] = boxes.tolist()
        if parts.get("masks") is not None:
            columns["segmentation"] = [_segmentation(mask) for mask in parts["masks"]]
        if parts.get("labels") is not None:
            columns["category_id"] = as_array(parts["labels"]).reshape(-1).tolist()
        if len({len(column) for column in columns.values()}) > 1:
            raise ValueError("they differ in length")
    except (TypeError, ValueError) as error:
        raise Refusal(
            f"The outputs for the image {quote(name)} cannot be read: {error}. "
            'Give {"boxes": N×4, "scores": N, "masks": N×height×width}, with boxes or masks or both.'
        ) from None
    key = "file_name" if isinstance(name, str | bytes | PurePath) else "image_id"
    return [
        {key: name, **dict(zip(columns, row, strict=True))} for row in zip(*columns.values(), strict=True)
    ]


def as_array(value: Any, dtype: type = np.float64) -> np.ndarray:
    if hasattr(value, "detach"):  # a tensor may be on a GPU, in bfloat16, or part of a graph
        value = value.detach().cpu()
        return (value.double() if dtype is np.float64 else value.float()).numpy()
    if isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        value = [as_array(item, dtype) for item in value]
    return np.asarray(value, dtype=dtype)


def _segmentation(mask: Any) -> Any:
    """A bitmap or probabilities become RLE. RLE stays as it is."""
    if isinstance(mask, Mapping):
        return mask
    pixels = as_array(mask, np.float32)
    if pixels.ndim == 3 and len(pixels) == 1:
        pixels = pixels[0]
    if pixels.ndim != 2 or not pixels.size:
        raise ValueError(f"a mask has the shape {pixels.shape}")
    if not pixels.min() >= 0:
        raise ValueError("a mask holds logits or NaN, so threshold it first")
    return {"size": pixels.shape, "counts": encode_pixels(pixels.T > 0.5, pixels.shape[1])}
