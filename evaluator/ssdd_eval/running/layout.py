"""What every kind of model has: one image input, and a way from its outputs to shapes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import onnx

from ..errors import Refusal
from ..reading.wording import quote
from .images import Letterbox, Pixels, Size

MAX_INPUT_PIXELS = 64_000_000  # of a whole batch
MAX_OUTPUT_ROWS = 1_000_000  # for one image
PIXEL_TYPES = {
    onnx.TensorProto.UINT8: np.uint8,
    onnx.TensorProto.FLOAT: np.float32,
    onnx.TensorProto.FLOAT16: np.float16,
}
CHANNELS = (1, 3)


class UnknownLayout(Exception):
    """Says what was expected. The refusal adds the inputs and outputs that the model has."""


class Shapes(NamedTuple):
    """One image's best detections, in its own pixels."""

    scores: np.ndarray
    boxes: np.ndarray | None = None
    masks: Sequence[str] = ()


@dataclass(frozen=True)
class ImageInput:
    name: str
    dtype: type
    axes: str  # of "nchw", those that it has, in its order
    batch: int  # 1 if it takes any
    channels: int
    size: Size | None  # None if it takes any

    @classmethod
    def of(cls, graph: onnx.GraphProto, channels: int | None = None) -> ImageInput:
        """`channels` is their number, if the input itself may leave it open."""
        inputs = real_inputs(graph)
        if len(inputs) != 1:
            raise UnknownLayout("A model must have one input, the image.")
        lengths = lengths_of(inputs[0])
        if (dtype := PIXEL_TYPES.get(inputs[0].type.tensor_type.elem_type)) is None:  # type: ignore[call-overload]
            raise UnknownLayout("The image must be uint8 from 0 to 255, or float32 from 0 to 1.")
        if channels and len(lengths) == 4:
            lengths[1] = lengths[1] or channels
        for axes in {2: ["hw"], 3: ["chw", "hwc"], 4: ["nchw", "nhwc"]}.get(len(lengths), []):
            length = dict(zip(axes, lengths, strict=True))
            if (count := length.get("c", 1)) in CHANNELS:
                break
        else:
            raise UnknownLayout(
                "The image must have an axis of 1 or 3 channels, as in [1, 3, height, width]."
            )
        height, width, batch = length["h"], length["w"], length.get("n") or 1
        if bool(height) != bool(width):
            raise UnknownLayout("The image's height and width must both be fixed, or both be dynamic.")
        check_input_size(batch, (height or 640, width or 640))
        return cls(inputs[0].name, dtype, axes, batch, count, (height, width) if height else None)

    def write(self, planes: Pixels, target: np.ndarray) -> None:
        """Into one image of a batch, [channel, y, x]."""
        if self.dtype is np.uint8:
            target[:] = planes
        else:
            np.divide(planes, np.float32(255), out=target[: len(planes)], casting="same_kind")
            target[len(planes) :] = target[0]

    def arranged(self, batch: np.ndarray) -> np.ndarray:
        """From [image, channel, y, x] to its own axes."""
        return np.ascontiguousarray(np.einsum(f"nchw->{self.axes}", batch))


class Layout(ABC):
    """How one kind of model is run for one task."""

    image: ImageInput
    outputs: Sequence[str]  # those that the task needs
    padding: int  # the grey level around a letterboxed image
    description: str

    @abstractmethod
    def letterbox(self, image: Size) -> Letterbox: ...

    @abstractmethod
    def shapes(self, outputs: Mapping[str, np.ndarray], letterbox: Letterbox) -> Shapes:
        """From one image's outputs. Those of a model with a batch axis still have it."""


def real_inputs(graph: onnx.GraphProto) -> list[onnx.ValueInfoProto]:
    """Older exporters list the weights as inputs too."""
    weights = {tensor.name for tensor in graph.initializer}
    return [each for each in graph.input if each.name not in weights]


def lengths_of(tensor: onnx.ValueInfoProto) -> list[int]:
    """0 for a dynamic axis."""
    return [max(axis.dim_value, 0) for axis in tensor.type.tensor_type.shape.dim]


def describe_ends(graph: onnx.GraphProto) -> str:
    def listed(tensors: Sequence[onnx.ValueInfoProto]) -> str:
        return "; ".join(map(_describe, tensors[:8])) + (" …" if len(tensors) > 8 else "") or "none"

    return f"Its inputs: {listed(real_inputs(graph))}. Its outputs: {listed(graph.output)}."


def _describe(tensor: onnx.ValueInfoProto) -> str:
    types = {number: name.lower() for name, number in onnx.TensorProto.DataType.items() if number}
    kind = types.get(tensor.type.tensor_type.elem_type, "")
    lengths = ", ".join(str(length or "any") for length in lengths_of(tensor)[:8])
    return f"{quote(tensor.name, 40)} {'float32' if kind == 'float' else kind} [{lengths}]".removesuffix(
        "  []"
    )


def check_input_size(batch: int, size: Size) -> None:
    if batch * size[0] * size[1] > MAX_INPUT_PIXELS:
        raise Refusal(
            f"The model's input, a batch of {batch:,} at {size[1]:,}×{size[0]:,}, is over the limit of "
            f"{MAX_INPUT_PIXELS:,} pixels. Export it with a batch of 1, or at a smaller size."
        )


def check_rows(rows: int) -> None:
    if rows > MAX_OUTPUT_ROWS:
        raise Refusal(f"The model gives {rows:,} detections for one image. The limit is {MAX_OUTPUT_ROWS:,}.")


def finite(values: np.ndarray, output: str) -> np.ndarray:
    """As float32."""
    values = values.astype(np.float32, copy=False)
    if not np.isfinite(values).all():
        raise Refusal(
            f"The model's output {quote(output)} holds NaN or an infinite number. "
            "Check the model for a division by zero, or for overflow in half precision."
        )
    return values


def best_first(scores: np.ndarray, allowed: np.ndarray, most: int) -> np.ndarray:
    """The rows of the highest scores."""
    [rows] = allowed.nonzero()
    return rows[np.argsort(-scores[rows], kind="stable")[:most]]
