"""Makes a graph count its own FLOPs, so that each run gives those of the sizes and branches that it had.

As in PyTorch's counter, convolutions and matrix products count, and a multiply-add is two FLOPs.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ..errors import Refusal
from .graph import graphs_in, subgraphs

FLOPS = "ssdd/flops"
FLOAT = onnx.TensorProto.FLOAT

CONVOLUTIONS = {"Conv": 1, "ConvInteger": 1, "DeformConv": 1, "QLinearConv": 3}  # the input with the weights
PRODUCTS = {"MatMul", "MatMulInteger", "QLinearMatMul"}
RECURRENT = {"RNN", "GRU", "LSTM"}
LAYERS = {*CONVOLUTIONS, *PRODUCTS, *RECURRENT, "ConvTranspose", "Gemm", "Einsum", "Attention"}
POOLS = {"MaxPool", "AveragePool"}
BROADCASTING = {"Add", "Sub", "Mul", "Div"}
SAME_SHAPE = {
    *("Relu", "LeakyRelu", "PRelu", "Sigmoid", "HardSigmoid", "HardSwish", "Swish", "Mish", "Gelu", "Tanh"),
    *("Clip", "Cast", "Identity", "BatchNormalization", "QuantizeLinear", "DequantizeLinear"),
}


class Grid(NamedTuple):
    """A feature map's shape without its channels."""

    tensor: str  # which holds those lengths
    axes: int


def add_flop_count(graph: onnx.GraphProto) -> None:
    """Gives the graph one more output, named `FLOPS`."""
    names = (f"{FLOPS}/{number}" for number in itertools.count())
    total = _Counter(graph, names, {}).total()
    graph.node.append(helper.make_node("Identity", [total], [FLOPS]))
    graph.output.append(helper.make_tensor_value_info(FLOPS, FLOAT, []))


class _Counter:
    """Adds the nodes that count one graph.

    Asking for a feature map's shape would stop onnxruntime from fusing the layers around it, and so slow the
    model down. So the grids of convolutions are worked out from the grids before them wherever that is plain.
    """

    def __init__(self, graph: onnx.GraphProto, names: Iterator[str], shapes: dict[str, list[int]]) -> None:
        self.graph, self.names = graph, names
        self.shapes = shapes | {tensor.name: list(tensor.dims) for tensor in graph.initializer}
        for given in graph.input:
            self.shapes.pop(given.name, None)
        self.grids: dict[str, Grid] = {}
        self.terms: defaultdict[tuple[str, ...], float] = defaultdict(
            float
        )  # tensors to multiply, and by what
        self.made: dict[str, str] = {}

    def total(self) -> str:
        for node in list(self.graph.node):
            options = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            self._follow_grid(node, options)
            if node.op_type in LAYERS:
                self._add(2, *self._multiply_adds(node, options))
            elif any(_has_layers(inner) for inner in subgraphs(node)):
                self._add(self._count_inside(node))
        terms = [self._constant(0)]
        for tensors, factor in self.terms.items():
            terms.append(self._constant(factor))
            for tensor in tensors:
                terms[-1] = self._node("Mul", terms[-1], tensor)
        return self._node("Sum", *terms)

    def _add(self, *factors: str | int) -> None:
        tensors = tuple(each for each in factors if isinstance(each, str))
        self.terms[tensors] += math.prod(each for each in factors if isinstance(each, int))

    def _multiply_adds(self, node: onnx.NodeProto, options: dict[str, Any]) -> list[str | int]:
        """As factors."""
        kind, given, result = node.op_type, node.input, node.output[0]
        if kind in CONVOLUTIONS:
            return [self._size(given[CONVOLUTIONS[kind]]), self._positions(result)]
        if kind == "ConvTranspose":
            return [self._size(given[1]), self._positions(given[0])]
        if kind in PRODUCTS:
            return [self._size(result), self._length(given[0], -1)]
        if kind == "Gemm":
            return [self._size(result), self._length(given[0], 0 if options.get("transA") else 1)]
        if kind == "Attention":
            return [self._node("Add", self._count(given[0]), self._count(result)), self._length(given[1], -2)]
        if kind in RECURRENT:
            weights = self._node("Add", self._count(given[1]), self._count(given[2]))
            return [weights, self._length(given[0], 0), self._length(given[0], 1)]
        summed = [self._length(given[at], axis) for at, axis in _summed_axes(options["equation"].decode())]
        return [self._size(result), *summed] if summed else [0]

    def _count_inside(self, node: onnx.NodeProto) -> str:
        """The branch that is taken, or each turn of the loop, hands its count out as one more output."""
        if node.op_type not in ("If", "Loop"):
            raise Refusal(f"The model has layers inside {node.op_type}, where their FLOPs cannot be counted.")
        for inner in subgraphs(node):
            total = _Counter(inner, self.names, self.shapes).total()
            inner.output.append(helper.make_tensor_value_info(total, FLOAT, []))
        node.output.append(next(self.names))
        return self._node("ReduceSum", node.output[-1], keepdims=0)

    def _follow_grid(self, node: onnx.NodeProto, options: dict[str, Any]) -> None:
        kind = node.op_type
        known = [self.grids[name] for name in node.input if name in self.grids]
        grid = self.grids.get(node.input[0]) if node.input else None
        if kind == "Constant" and "value" in options:
            self.shapes[node.output[0]] = list(options["value"].dims)
        if kind in CONVOLUTIONS or kind in POOLS:
            grid = self._grid_after_window(node, options)
        elif kind in BROADCASTING:
            others = [name for name in node.input if name not in self.grids]
            if len({each.axes for each in known}) != 1 or any(
                self.shapes.get(n) not in ([], [1]) for n in others
            ):
                return
            grid = known[0]
            if known[-1] != grid:
                grid = Grid(self._node("Max", grid.tensor, known[-1].tensor), grid.axes)
        elif kind == "Concat" and options.get("axis") == 1:
            grid = known[0] if known else None
        elif kind not in SAME_SHAPE and not (kind == "Split" and options.get("axis") == 1):
            return
        if grid:
            self.grids |= dict.fromkeys(node.output if kind == "Split" else node.output[:1], grid)

    def _grid_after_window(self, node: onnx.NodeProto, options: dict[str, Any]) -> Grid | None:
        weights = node.input[CONVOLUTIONS[node.op_type]] if node.op_type in CONVOLUTIONS else ""
        kernel = np.array(options.get("kernel_shape") or self.shapes.get(weights, [])[2:])
        if not len(kernel) or options.get("ceil_mode") or options.get("auto_pad", b"NOTSET") != b"NOTSET":
            return None
        axes = len(kernel) + 1
        if not (grid := self.grids.get(node.input[0])):
            lengths = self._node(
                "Gather", self._shape(node.input[0]), self._indices([0, *range(2, axes + 1)])
            )
            grid = Grid(lengths, axes)
        strides = np.broadcast_to(options.get("strides", 1), kernel.shape)
        padding = np.reshape(options.get("pads", [0, 0]), (2, -1)).sum(axis=0)
        gain = padding - (kernel - 1) * options.get("dilations", 1) - 1 + strides
        if not gain.any() and (strides == 1).all():
            return grid
        longer = self._node("Add", grid.tensor, self._constant([0, *gain]))
        return Grid(self._node("Floor", self._node("Div", longer, self._constant([1, *strides]))), axes)

    def _positions(self, name: str) -> str:
        if grid := self.grids.get(name):
            return self._node("ReduceProd", grid.tensor, keepdims=0)
        return self._node(
            "Div", self._count(name), self._node("Max", self._length(name, 1), self._constant(1))
        )

    def _size(self, name: str) -> str | int:
        return math.prod(self.shapes[name]) if name in self.shapes else self._count(name)

    def _count(self, name: str) -> str:
        return self._node("ReduceProd", self._shape(name), keepdims=0)

    def _length(self, name: str, axis: int) -> str:
        return self._node("Gather", self._shape(name), self._indices(axis))

    def _shape(self, name: str) -> str:
        return self._node("Cast", self._node("Shape", name), to=FLOAT)

    def _constant(self, value: float | Sequence[float]) -> str:
        return self._node("Constant", value=numpy_helper.from_array(np.array(value, np.float32)))

    def _indices(self, value: int | Sequence[int]) -> str:
        return self._node("Constant", value=numpy_helper.from_array(np.array(value, np.int64)))

    def _node(self, kind: str, *inputs: str, **options: Any) -> str:
        """Its output. Equal nodes are made once, so that equal grids have one name."""
        key = repr((kind, inputs, options))
        if key not in self.made:
            self.made[key] = next(self.names)
            self.graph.node.append(helper.make_node(kind, inputs, [self.made[key]], **options))
        return self.made[key]


def _has_layers(graph: onnx.GraphProto) -> bool:
    return any(node.op_type in LAYERS for each in graphs_in(graph) for node in each.node)


def _summed_axes(equation: str) -> list[tuple[int, int]]:
    """An operand and its axis, for each letter over which an Einsum adds up products."""
    given, _, result = equation.replace(" ", "").replace("...", ".").partition("->")
    operands = given.split(",")
    axes = {}
    for at, letters in enumerate(operands):
        for axis, letter in enumerate(letters):
            if letter not in f".{result}" and sum(letter in each for each in operands) > 1:
                axes[letter] = at, axis - len(letters) if "." in letters[:axis] else axis
    return list(axes.values())
