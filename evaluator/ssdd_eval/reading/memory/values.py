"""Arrays, tensors and fields of objects, whichever library they come from."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np


def as_array(value: Any, dtype: type | None = None) -> np.ndarray:
    """From lists, arrays or tensors. A tensor may be on a GPU, or part of a graph."""
    if not isinstance(value, np.ndarray):
        value = getattr(
            value, "tensor", value
        )  # the classes for boxes and masks in Detectron2 and MMDetection
        if hasattr(value, "detach"):
            tensor = value.detach().cpu()
            try:
                value = tensor.numpy()
            except TypeError:  # NumPy has no bfloat16
                value = tensor.float().numpy()
        elif isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
            value = [as_array(item) for item in value]
    return np.asarray(value, dtype=dtype)


def shape_of(value: Any) -> tuple[int, ...]:
    """Nested lists are judged by their first items. It is empty for anything but an array or a list."""
    shape: tuple[int, ...] = ()
    while isinstance(value, list | tuple) and len(shape) < 8:  # a list may hold itself
        shape += (len(value),)
        value = value[0] if value else None
    return (*shape, *getattr(value, "shape", ()))


def field(holder: Any, names: Iterable[str]) -> Any:
    """The first of these keys or attributes that has a value, or None."""
    is_mapping = isinstance(holder, Mapping)
    for name in names:
        value = holder.get(name) if is_mapping else getattr(holder, name, None)
        if value is not None:
            return value
    return None


def plain(value: Any) -> Any:
    """For `json.dumps`, which does not know these."""
    if isinstance(value, bytes):  # pycocotools' RLE counts
        return value.decode()
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")
