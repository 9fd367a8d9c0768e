"""Counts a graph's parameters."""

import math
from collections.abc import Sequence

import onnx

from .flops import LAYERS
from .graph import graphs_in, inputs_of, sources

# So many first inputs of these can come from weights. The others are statistics, or positions, which come
# from tables of anchors that PyTorch does not count either.
LEARNED_INPUTS = {
    "BatchNormalization": 3,
    "RoiAlign": 1,
    "GridSample": 1,
    "DequantizeLinear": 1,
    "QuantizeLinear": 1,
    "NonMaxSuppression": 0,
    "NonZero": 0,
    "Shape": 0,
}


def count_parameters(graph: onnx.GraphProto) -> int:
    """The numbers in all constants that reach a layer, such as a convolution, directly or not."""
    sizes: dict[str, int] = {}
    nodes: list[onnx.NodeProto] = []
    for each in graphs_in(graph):
        nodes += each.node
        sizes |= {tensor.name: math.prod(tensor.dims) for tensor in each.initializer}
        sizes |= {tensor.values.name: math.prod(tensor.dims) for tensor in each.sparse_initializer}
    for node in nodes:
        if node.op_type == "Constant":
            sizes |= {name: _size(value) for name in node.output for value in node.attribute}
    taken = [name for node in nodes if node.op_type in LAYERS for name in node.input]
    return sum(sizes.get(name, 0) for name in sources(taken, nodes, _learned_inputs))


def _learned_inputs(node: onnx.NodeProto) -> Sequence[str]:
    return inputs_of(node)[: LEARNED_INPUTS.get(node.op_type)]


def _size(value: onnx.AttributeProto) -> int:
    return len(value.floats) + len(value.ints) or math.prod(value.t.dims or value.sparse_tensor.dims)
