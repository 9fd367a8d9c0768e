import hashlib

import numpy as np
import onnx
import pytest
from pytest import approx

from ssdd_eval.running import Cost, Found
from ssdd_eval.running.model import Model
from ssdd_eval.running.yardstick import yardstick_model
from tests.models.graphs import ONE_BOX, proto

IMAGE = np.ones((20, 30), np.uint8)


def run(body, weights, pixels=IMAGE, opset=18):
    """The body makes `y` from `image`."""
    body = f"{body} {ONE_BOX} total = ReduceSum <keepdims = 0> (y) scores = Unsqueeze(total, zero)"
    weights = {name: np.ones(each) if isinstance(each, tuple) else each for name, each in weights.items()}
    model = proto(body, "float[1, 1, H, W] image", weights=weights | {"zero": [0]}, opset=opset)
    return Model(model.SerializeToString(), "bbox").run(pixels)


@pytest.mark.parametrize(
    ("body", "weights", "multiply_adds", "parameters"),
    [
        ("y = Conv <pads = [1, 1, 1, 1]> (image, w, b)", {"w": (4, 1, 3, 3), "b": (4,)}, 36 * 600, 40),
        ("y = Conv <strides = [2, 3], dilations = [2, 1]> (image, w)", {"w": (1, 1, 3, 3)}, 9 * 8 * 10, 9),
        ('y = Conv <auto_pad = "SAME_UPPER", strides = [3, 4]> (image, w)', {"w": (2, 1, 3, 3)}, 18 * 56, 18),
        (
            "a = Conv(image, w) b = MaxPool <kernel_shape = [3, 3], strides = [2, 2]> (a) "
            "c = Concat <axis = 1> (b, b) y = Conv <group = 4> (c, v)",
            {"w": (2, 1, 1, 1), "v": (4, 1, 1, 1)},
            2 * 600 + 4 * 9 * 14,
            6,
        ),
        (
            "a = Conv(image, w) b = Conv(image, v) c = Mul(b, a) y = Conv(c, w)",  # one value, broadcast
            {"w": (1, 1, 1, 1), "v": (1, 1, 20, 30)},
            3 * 600,
            601,
        ),
        ("y = ConvTranspose <strides = [2, 2]> (image, w)", {"w": (1, 5, 2, 2)}, 20 * 600, 20),
        ("v = Transpose(w) y = MatMul(image, v)", {"w": (7, 30)}, 20 * 30 * 7, 210),
        ("a = Flatten <axis = 3> (image) y = Gemm <transA = 1> (a, w)", {"w": (20, 7)}, 30 * 20 * 7, 140),
        ('y = Einsum <equation = "...hw,wk->...hk"> (image, w)', {"w": (30, 7)}, 20 * 30 * 7, 210),
        ("y = Attention(image, image, image)", {}, 2 * 20 * 20 * 30, 0),
        (
            "a = Squeeze(image, zero) y = GRU <hidden_size = 2> (a, w, r)",
            {"w": (1, 6, 30), "r": (1, 6, 2)},
            20 * 192,
            193,
        ),
        ("a = Conv(image, w) y = Add(a, anchors)", {"w": (1, 1, 1, 1), "anchors": (20, 30)}, 600, 1),
    ],
)
def test_each_kind_of_layer_is_counted(body, weights, multiply_adds, parameters):
    found = run(body, weights, opset=23)
    assert (found.flops, found.parameters) == (2 * multiply_adds, parameters)


@pytest.mark.parametrize(("level", "turns"), [(0, 0), (3, 3), (200, 1)])
def test_only_the_branches_and_turns_that_were_run_count(level, turns):
    body = """
        most = ReduceMax <keepdims = 0> (image)
        scaled = Mul(most, levels)
        rounded = Round(scaled)
        turns = Cast <to = 7> (rounded)
        bright = Greater(most, half)
        y = If(bright) <
            then_branch = once () => (a) { a = Conv(image, w) },
            else_branch = often () => (b) {
                b = Loop(turns, yes, image) <body = turn (int64 i, bool go, x) => (bool more, z) {
                    more = Identity(go)
                    z = Conv(x, w)
                }>
            }>
    """
    found = run(body, {"w": (1, 1, 1, 1), "levels": 255.0, "half": 0.5, "yes": True}, IMAGE * level)
    assert (found.flops, found.parameters) == (2 * 600 * turns, 1)


def test_layers_in_a_function_count():
    text = """
        <ir_version: 10, opset_import: ["" : 18, "own" : 1]>
        test (float[1, 1, H, W] image) => (float[1, 1, H, W] masks) { masks = own.Layer(image) }
        <domain: "own", opset_import: ["" : 18]>
        Layer (x) => (y) { w = Constant <value = float[1, 1, 1, 1] {1}> () y = Conv(x, w) }
    """
    found = Model(onnx.parser.parse_model(text).SerializeToString(), "semantic").run(IMAGE)
    assert (found.flops, found.parameters) == (1200, 1)


def test_time_is_the_median_in_yardsticks_and_flops_are_the_mean():
    measured = [(0.02, 0.004, 1e9), (0.05, 0.01, 2e9), (9.0, 0.004, 6e9)]
    cost = Cost.of([Found(1, 1, [], [], [], *each, 2_500_000) for each in measured])
    assert cost.to_dict() == approx({"parameters": 2.5, "gflops": 3, "milliseconds": 40})


def test_the_yardstick_is_the_one_that_stored_times_were_scaled_by():
    graph = yardstick_model().graph
    parts = [graph.input[0], *graph.node, *graph.initializer]
    assert (
        hashlib.sha256(b"".join(part.SerializeToString() for part in parts)).hexdigest()[:16]
        == "2f30a99bba582742"
    )
