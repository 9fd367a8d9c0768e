"""Parses a model, checks it before onnxruntime sees it, and walks its graph."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError, Message

from ..errors import Refusal
from ..reading.wording import a_few
from .files import HOW_TO_EXPORT, check_is_model
from .runtime import refusing

STANDARD_DOMAINS = ("", "ai.onnx")


def parse(data: bytes) -> onnx.ModelProto:
    """The model, with its functions written out, and with nothing in it that names a file."""
    check_is_model(data[:64])
    try:
        model = onnx.ModelProto.FromString(data)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.output or not model.opset_import:
        raise Refusal(f"The file starts as an ONNX model, but is cut off or damaged. {HOW_TO_EXPORT}")
    _check_weights_are_inside(model)
    if model.functions:
        with refusing("The model's functions cannot be read"):
            model = onnx.inliner.inline_local_functions(model)
    _check_operators(model.graph)
    for graph in graphs_in(model.graph):
        graph.ClearField("value_info")  # onnxruntime would believe these shapes, and the FLOPs would follow
    return model


def subgraphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    """The branches of an If, or the body of a loop."""
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def graphs_in(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for inner in subgraphs(node):
            yield from graphs_in(inner)


def inputs_of(node: onnx.NodeProto) -> list[str]:
    """With those that its subgraphs take from outside."""
    names = list(node.input)
    for inner in subgraphs(node):
        names += [output.name for output in inner.output]
        names += [name for each in inner.node for name in inputs_of(each)]
    return names


def sources(
    names: Iterable[str],
    nodes: Iterable[onnx.NodeProto],
    follow: Callable[[onnx.NodeProto], Sequence[str]] = inputs_of,
) -> set[str]:
    """Those tensors, and all that they are computed from."""
    makers = {name: node for node in nodes for name in node.output}
    seen: set[str] = set()
    waiting = list(names)
    while waiting:
        if (name := waiting.pop()) and name not in seen:
            seen.add(name)
            waiting += follow(makers[name]) if name in makers else ()
    return seen


def keep_outputs(graph: onnx.GraphProto, names: Sequence[str]) -> None:
    """Drops the other outputs, and the nodes that only they need."""
    needed = sources(names, graph.node)
    for index in reversed(range(len(graph.node))):
        if needed.isdisjoint(graph.node[index].output):
            del graph.node[index]
    for index in reversed(range(len(graph.output))):
        if graph.output[index].name not in names:
            del graph.output[index]


def _check_weights_are_inside(model: onnx.ModelProto) -> None:
    outside = [
        tensor
        for tensor in _tensors_in(model)
        if tensor.external_data or tensor.data_location == onnx.TensorProto.EXTERNAL
    ]
    if outside:
        files = {entry.value for each in outside for entry in each.external_data if entry.key == "location"}
        raise Refusal(
            f"The model keeps its weights in another file ({a_few(files, 2) or 'unnamed'}). To get one file, "
            "give torch.onnx.export the argument external_data=False, or run "
            'onnx.save(onnx.load("model.onnx"), "whole.onnx") in the folder that has both files.'
        )


def _tensors_in(message: Any) -> Iterator[onnx.TensorProto]:
    """Goes by the message's own fields, so that no place for a tensor is overlooked."""
    if isinstance(message, onnx.TensorProto):
        yield message
    elif not isinstance(message, onnx.ValueInfoProto):
        for field, value in message.ListFields():
            if field.message_type:
                for part in [value] if isinstance(value, Message) else value:
                    yield from _tensors_in(part)


def _check_operators(graph: onnx.GraphProto) -> None:
    """Only standard ones: the work of any other cannot be counted, and some load files."""
    used = {(node.domain, node.op_type) for each in graphs_in(graph) for node in each.node}
    unknown = sorted(
        f"{domain}.{name}" if domain else f"{name}"
        for domain, name in used
        if domain not in STANDARD_DOMAINS or not isinstance(name, str) or not onnx.defs.has(name)
    )
    if unknown:
        raise Refusal(
            f"The model has operators that are not standard ONNX: {a_few(unknown)}. "
            "Export it without custom operators, and without optimising it for one runtime."
        )
