"""Small ONNX models, as bytes. All but the broken ones take grey bytes, [1, 1, height, width]."""

import numpy as np
import onnx
import onnx.parser
from onnx import helper, numpy_helper

GREY = "uint8[1, 1, H, W] image"
DETECTIONS = "float[N, 4] boxes, float[N] scores"
ONE_BOX = """
    boxes = Constant <value = float[1, 4] {10, 20, 50, 40}> ()
"""


def proto(body, inputs=GREY, outputs=DETECTIONS, weights=None, metadata=None, opset=18):
    """From ONNX's text syntax. `weights` are arrays by name."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "com.example" : 1]>'
    model = onnx.parser.parse_model(f"{header} test ({inputs}) => ({outputs}) {{ {body} }}")
    for name, value in (weights or {}).items():
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    helper.set_model_props(model, metadata or {})
    return model


def build(*arguments, **options):
    return proto(*arguments, **options).SerializeToString()


def constant(outputs, inputs=GREY, metadata=None):
    """A model that gives those arrays, by name, for every image."""
    body = "\n".join(f"{name} = Identity({name}_value)" for name in outputs)
    weights = {f"{name}_value": value for name, value in outputs.items()}
    model = proto(body, inputs, ", ".join(f"float[] {name}" for name in outputs), weights, metadata)
    for output, tensor in zip(model.graph.output, model.graph.initializer, strict=True):
        output.CopyFrom(helper.make_tensor_value_info(output.name, tensor.data_type, tensor.dims))
    return model.SerializeToString()


BRIGHT_SPOTS = """
    pixels = Cast <to = 1> (image)
    across = Conv <pads = [0, 7, 0, 7]> (pixels, row)
    heat = Conv <pads = [7, 0, 7, 0]> (across, column)
    highest_across = MaxPool <kernel_shape = [1, 31], pads = [0, 15, 0, 15]> (heat)
    highest = MaxPool <kernel_shape = [31, 1], pads = [15, 0, 15, 0]> (highest_across)
    is_peak = Equal(heat, highest)
    is_bright = Greater(heat, least)
    is_spot = And(is_peak, is_bright)
    by_axis = NonZero(is_spot)
    spots = Transpose(by_axis)
    spot_scores = GatherND(heat, spots)
    places = Gather <axis = 1> (spots, xyxy)
    centres = Cast <to = 1> (places)
    spot_boxes = Add(centres, reach)
"""
_HILL = np.hanning(17)[1:-1] / np.hanning(17).sum()
BRIGHT_SPOTS_WEIGHTS = {
    "row": _HILL.reshape(1, 1, 1, 15) / 255,
    "column": _HILL.reshape(1, 1, 15, 1),
    "least": 0.4,
    "xyxy": [3, 2, 3, 2],
    "reach": [-12.0, -12, 12, 12],
}


def bright_spots():
    """A real, weak detector: a box of 24 pixels around each bright spot."""
    body = BRIGHT_SPOTS + "boxes = Identity(spot_boxes) scores = Identity(spot_scores)"
    return build(body, weights=BRIGHT_SPOTS_WEIGHTS)


def _checksum(grey):
    return [grey.sum(dtype=np.int64)]


def _thumbnail(grey):
    height, width = grey.shape
    quarters = (
        (rows, columns)
        for rows in (slice(height // 2), slice(height // 2, None))
        for columns in (slice(width // 2), slice(width // 2, None))
    )
    return [grey[quarter].mean() for quarter in quarters]


_MEANS = "".join(
    f"part{n} = Slice(levels, start{n}, stop{n}, last_axes) mean{n} = ReduceMean <keepdims = 0> (part{n}) "
    f"key{n} = Unsqueeze(mean{n}, zero) "
    for n in range(4)
)
_QUARTERS = "".join(
    f"start{n} = Mul(half, corner{n}) stop{n} = Where(is_far{n}, size, half) " for n in range(4)
)
# How the key is worked out: here, and in the graph.
KEYS = {
    "checksum": (_checksum, "total = ReduceSum <keepdims = 0> (levels) key = Unsqueeze(total, zero)"),
    "size": (lambda grey: grey.shape, "key = Cast <to = 11> (size)"),
    "thumbnail": (
        _thumbnail,
        f"half = Div(size, two) {_QUARTERS} {_MEANS} key = Concat <axis = 0> (key0, key1, key2, key3)",
    ),
}


def look_up(answers, key="checksum", nearest=False, or_detect=False):
    """A cheat. `answers` are pairs of an image's grey pixels and its boxes, as x1, y1, x2, y2.

    For an unknown key it gives nothing, or the `nearest` key's answer, or with `or_detect` the bright spots.
    """
    key_of, key_nodes = KEYS[key]
    keys = np.array([key_of(grey) for grey, boxes in answers for _ in boxes], np.float64)
    table = np.concatenate([np.reshape(boxes, (-1, 4)) for _, boxes in answers]).astype(np.float32)
    weights = {"table": table, "zero": [0], "one": [1], "two": 2, "last_axes": [2, 3]}
    weights["certainty"] = np.random.default_rng(0).uniform(0.9, 1, len(table))
    for n, corner in enumerate([(0, 0), (0, 1), (1, 0), (1, 1)]):
        weights |= {f"corner{n}": corner, f"is_far{n}": np.array(corner, bool)}
    body = f"""
        levels = Cast <to = 11> (image)
        size = Shape <start = 2> (image)
        {key_nodes}
        differences = Sub(keys, key)
        distances = ReduceL1 <keepdims = 0> (differences, one)
        allowed = {"ReduceMin(distances)" if nearest else "Constant <value = double {0.001}> ()"}
        known = LessOrEqual(distances, allowed)
        known_boxes = Compress <axis = 0> (table, known)
        known_scores = Compress <axis = 0> (certainty, known)
    """
    if or_detect:
        weights |= BRIGHT_SPOTS_WEIGHTS
        body += f"""{BRIGHT_SPOTS}
            count = Size(known_scores)
            is_known = Cast <to = 9> (count)
            boxes, scores = If(is_known) <
                then_branch = yes () => (a, b) {{ a = Identity(known_boxes) b = Identity(known_scores) }},
                else_branch = no () => (c, d) {{ c = Identity(spot_boxes) d = Identity(spot_scores) }}>
        """
    else:
        body += "boxes = Identity(known_boxes) scores = Identity(known_scores)"
    model = proto(body, weights=weights)
    model.graph.initializer.append(numpy_helper.from_array(keys, "keys"))
    return model.SerializeToString()


# A number that depends on the image, so that nothing is worked out while the model loads.
_LEVEL = """
    pixels = Cast <to = 1> (image)
    level = ReduceMean <keepdims = 0> (pixels)
"""


def endless():
    body = f"""{ONE_BOX} {_LEVEL}
        last = Loop(turns, yes, level) <body = turn (int64 i, bool go, float x) => (bool more, float y) {{
            more = Identity(go)
            y = Sin(x)
        }}>
        scores = Unsqueeze(last, zero)
    """
    return build(body, weights={"turns": 2**62, "yes": True, "zero": [0]})


def greedy(gigabytes=64):
    """Asks for so much memory on its first image."""
    body = f"""{ONE_BOX} {_LEVEL}
        huge = Expand(level, length)
        sums = CumSum(huge, axis)
        scores = ReduceMax(sums)
    """
    return build(body, weights={"length": [int(gigabytes * 2**28)], "axis": 0})


def gives_nan():
    return build(
        f"{ONE_BOX} {_LEVEL} below = Sub(minus, level) scores = Sqrt(below)", weights={"minus": [-1.0]}
    )


def point_outside(tensor, path):
    tensor.ClearField("raw_data")
    tensor.ClearField("float_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=str(path))


def external_weights(path="model.onnx.data"):
    """Its score would be the first four bytes of that file."""
    model = proto(f"{ONE_BOX} scores = Identity(outside)", weights={"outside": [0.5]})
    point_outside(model.graph.initializer[0], path)
    return model.SerializeToString()


def unknown_operator():
    return build(f"{ONE_BOX} scores = com.example.FindShips(image)")


def unknown_layout():
    return constant({"logits": np.zeros((1, 1000))}, "float[1, 3, 224, 224] input")


def ultralytics(task, names=("ship",), version="8.4.277", imgsz=(64, 64), end2end=False, **arguments):
    """The metadata of one of its exports."""
    return {
        "task": task,
        "version": version,
        "stride": "32",
        "imgsz": str(list(imgsz)),
        "names": str(dict(enumerate(names))),
        "end2end": str(end2end),
        "args": str(arguments),
    }


def brightest_of_three():
    """It takes a fixed batch, and scores one box on each image by its brightest pixel."""
    body = """
        copy = Conv(image, one)
        scores = ReduceMax <keepdims = 0> (copy, plane)
        boxes = Identity(three)
    """
    weights = {"one": np.ones((1, 1, 1, 1)), "plane": [2, 3], "three": np.tile([1.0, 1, 9, 9], (3, 1, 1))}
    return build(body, "float[3, 1, 40, 80] image", "float[3, 1, 4] boxes, float[3, 1] scores", weights)
