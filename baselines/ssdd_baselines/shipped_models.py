"""The shipped detectors as ONNX models, without PyTorch and without a second copy of their weights.

Beside each detector's weights lies its exported graph, in which the layers' tensors are empty. After a
change to the weights or to the export, write the graphs again: python -m ssdd_baselines.exporting
"""

import gzip
from collections.abc import Mapping

import numpy as np

from .files import SHIPPED, WEIGHTS_FILE

NAMES = ("nano", "second-look-nano", "second-look-large")
GRAPH_FILE = "graph.onnx.gz"
LAYER_PREFIX = "network."  # of the graph's tensors that are a folded layer's weight or bias
NORM_EPSILON = np.float32(1e-5)

type State = Mapping[str, np.ndarray]


def model_bytes(name: str) -> bytes:
    """What `ssdd-baseline export` writes for one of `NAMES`, with TTA if its shipped results have it."""
    import onnx  # these are extras
    from safetensors.numpy import load_file

    model = onnx.ModelProto.FromString(gzip.decompress((SHIPPED / name / GRAPH_FILE).read_bytes()))
    state = {key: value.astype(np.float32) for key, value in load_file(SHIPPED / name / WEIGHTS_FILE).items()}
    for tensor in model.graph.initializer:
        if not tensor.raw_data and tensor.name.startswith(LAYER_PREFIX):
            layer, _, part = tensor.name.removeprefix(LAYER_PREFIX).rpartition(".")
            weight, bias = _folded(state, layer, tuple(tensor.dims))
            tensor.raw_data = {"weight": weight, "bias": bias}[part].astype("<f4").tobytes()
    return model.SerializeToString()


def _folded(state: State, layer: str, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The weight and the bias that `network.blocks.fold` gives a layer."""
    if f"{layer}.weight" in state:
        return state[f"{layer}.weight"], state[f"{layer}.bias"]
    if f"{layer}.conv.weight" in state:
        return _with_norm(state, layer)
    if f"{layer}.wide.conv.weight" in state:
        (wide, wide_bias), (point, bias) = (
            _with_norm(state, f"{layer}.{each}") for each in ("wide", "point")
        )
        return wide + np.pad(point, [(0, 0), (0, 0), (1, 1), (1, 1)]), wide_bias + bias
    weight, bias = _with_norm(state, f"{layer.removesuffix('.0')}.1.0")  # after space-to-depth
    if len(shape) == 4:
        outputs, inputs, rows, columns = shape
        weight = weight.reshape(outputs, rows, columns, inputs).transpose(0, 3, 1, 2)
    return weight, bias


def _with_norm(state: State, layer: str) -> tuple[np.ndarray, np.ndarray]:
    gain, shift, mean, variance = (
        state[f"{layer}.norm.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
    )
    scale = gain / np.sqrt(variance + NORM_EPSILON)
    return state[f"{layer}.conv.weight"] * scale[:, None, None, None], shift - mean * scale
