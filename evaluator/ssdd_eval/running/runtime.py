"""The one place that imports onnxruntime, and the small graphs that are built in code."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import onnx
from onnx import helper

from ..errors import Refusal
from ..reading.wording import quote

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read during the import
import onnxruntime

type Session = onnxruntime.InferenceSession

OPSET, IR_VERSION = 18, 10
ONLY_FATAL = 4
OUT_OF_MEMORY = re.compile("Failed to allocate|bad_alloc|bad allocation")
# The status, and places in onnxruntime's C++ source with the functions' signatures.
NOISE = re.compile(r"\[ONNXRuntimeError\] : \d+ : \w+ : |\S+\.(?:cc|h):\d+ (?:[^()]*\([^()]*\)(?: const)? )?")


def open_session(model: onnx.ModelProto) -> Session:
    """It runs on the calling thread alone."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = ONLY_FATAL
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"], enable_fallback=False
    )


def own_model(
    nodes: Sequence[onnx.NodeProto],
    inputs: Sequence[onnx.ValueInfoProto],
    outputs: Sequence[str],
    weights: Sequence[onnx.TensorProto] = (),
) -> onnx.ModelProto:
    results = [onnx.ValueInfoProto(name=name) for name in outputs]
    graph = helper.make_graph(nodes, "ssdd", inputs, results, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)


@contextmanager
def refusing(what_failed: str) -> Iterator[None]:
    """For calls of onnx and onnxruntime, whose errors have no base class of their own."""
    try:
        yield
    except MemoryError, Refusal:
        raise
    except Exception as error:
        if OUT_OF_MEMORY.search(str(error)):
            raise MemoryError from None
        cause = " ".join(NOISE.sub("", str(error)[:2000]).split())
        raise Refusal(f"{what_failed}: {quote(cause, 400)}.") from None
