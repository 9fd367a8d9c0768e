"""A small network that is timed between a model's images, to tell how fast the machine is just then.

Stored times are multiples of its time, so it must never change.
"""

import sys
import time
from functools import cache

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .runtime import Session, open_session, own_model

SIDE = 256
WIDTHS = (16, 32, 64, 128)
SHARE = 0.06  # of the model's time, at most, goes to the yardstick

# A thread's own time leaves out its waits for a core. Windows counts it too coarsely.
clock = time.perf_counter if sys.platform == "win32" else time.thread_time


class Yardstick:
    def __init__(self) -> None:
        self.session = _session()
        self.seconds = self.since = 0.0

    def seconds_after(self, model_seconds: float) -> float:
        """Its latest time. It is timed again once the model has run for long enough."""
        self.since += model_seconds
        if self.since * SHARE >= self.seconds:
            start = clock()
            self.session.run(None, _image())
            self.seconds, self.since = clock() - start, 0.0
        return self.seconds


def yardstick_model() -> onnx.ModelProto:
    """The layers that detectors are mostly made of: strided, pointwise, depthwise and residual ones."""
    nodes: list[onnx.NodeProto] = []
    weights: list[onnx.TensorProto] = []

    def node(kind: str, *inputs: str, **options: object) -> str:
        nodes.append(helper.make_node(kind, inputs, [f"t{len(nodes)}"], **options))  # type: ignore[arg-type]
        return nodes[-1].output[0]

    def layer(given: str, inputs: int, outputs: int, kernel: int, stride: int = 1, group: int = 1) -> str:
        shape = outputs, inputs // group, kernel, kernel
        values = _pattern(shape) * np.float32(4 / np.sqrt(np.prod(shape[1:])))
        weights.append(numpy_helper.from_array(values, f"w{len(weights)}"))
        sums = node(
            "Conv", given, weights[-1].name, strides=[stride] * 2, pads=[kernel // 2] * 4, group=group
        )
        return node("Mul", sums, node("Sigmoid", sums))

    features, channels = "image", 3
    for width in WIDTHS:
        smaller = layer(features, channels, width, 3, stride=2)
        branch = layer(layer(smaller, width, width, 3), width, width, 3, group=width)
        joined = node("Concat", smaller, node("Add", smaller, branch), axis=1)
        features, channels = layer(joined, 2 * width, width, 1), width
    image = helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [1, 3, SIDE, SIDE])
    return own_model(nodes, [image], [features], weights)


def _pattern(shape: tuple[int, ...]) -> np.ndarray:
    """Values between -0.5 and 0.5 that depend on no library's random numbers."""
    return (np.arange(np.prod(shape)) * 7919 % 1009 / 1009 - 0.5).astype(np.float32).reshape(shape)


@cache
def _image() -> dict[str, np.ndarray]:
    return {"image": _pattern((1, 3, SIDE, SIDE))}


@cache
def _session() -> Session:
    session = open_session(yardstick_model())
    for _ in range(2):  # the first run plans its memory, and the second takes it
        session.run(None, _image())
    return session
