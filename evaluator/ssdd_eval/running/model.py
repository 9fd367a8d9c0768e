"""A model, loaded from bytes. After `warm_up`, nothing here opens a file, imports, or starts a thread."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper
from PIL import Image

from ..errors import Refusal
from ..reading.wording import quote
from ..tasks import find_task
from .flops import FLOPS, add_flop_count
from .found import MAX_FOUND_BYTES, Found
from .graph import keep_outputs, parse
from .images import Letterbox, Pixels, as_planes, decode_image
from .layout import Layout, UnknownLayout, describe_ends
from .lookup import Trial, disturb
from .parameters import count_parameters
from .plain import Plain
from .runtime import open_session, own_model, refusing
from .suppression import suppress_upright
from .yardstick import Yardstick, clock
from .yolo import Yolo, is_ultralytics


class Placed(NamedTuple):
    letterbox: Letterbox
    place: int  # in the batch
    seconds: float


class Model:
    """Every fault of the model is raised as a `Refusal`, or as a `MemoryError`."""

    def __init__(self, data: bytes, task: str, threshold: float | None = None) -> None:
        """`threshold` cuts the probabilities of a model that gives one mask for the whole image."""
        chosen, model = find_task(task), parse(data)
        graph, metadata = model.graph, {entry.key: entry.value for entry in model.metadata_props}
        self._ends = describe_ends(graph)
        with self._naming_ends():
            self.layout: Layout = (
                Yolo(graph, metadata, chosen) if is_ultralytics(metadata) else Plain(graph, chosen, threshold)
            )
        self.run_as = self.layout.description
        # Images can share a batch only if the model gives them all one size.
        self.at_once = self.layout.image.batch if self.layout.image.size else 1
        self.parameters = count_parameters(graph)
        with refusing("The model's graph is not valid"):
            keep_outputs(graph, self.layout.outputs)
            add_flop_count(graph)
            keep_outputs(graph, [*self.layout.outputs, FLOPS])
        with refusing("onnxruntime cannot load the model"):
            self.session = open_session(model)
        self._yardstick = Yardstick()
        self._batch: np.ndarray = np.zeros(0)
        self._place = 0
        self.runtime_seconds = 0.0  # onnxruntime's part of the latest run

    def run(self, pixels: Pixels) -> Found:
        [found] = self.run_together([pixels])
        return found

    def run_together(self, images: Iterable[Pixels]) -> list[Found]:
        """Up to `at_once` images, in one run of the graph. A `Model` serves one thread at a time."""
        layout, image = self.layout, self.layout.image
        placed = [self._place_in_batch(pixels) for pixels in images]
        height, width = placed[0].letterbox.image
        with refusing(f"The model failed on an image of {width}×{height} pixels"):
            before = clock()
            *results, flops = self.session.run(
                [*layout.outputs, FLOPS], {image.name: image.arranged(self._batch)}
            )
            self.runtime_seconds = clock() - before
        found = []
        for letterbox, place, seconds in placed:
            start = clock()
            with self._naming_ends(), np.errstate(all="ignore"):
                outputs = {
                    name: self._own_part(name, each, place)
                    for name, each in zip(layout.outputs, results, strict=True)
                }
                scores, boxes, masks = layout.shapes(outputs, letterbox)
            if sum(map(len, masks)) > MAX_FOUND_BYTES - 2**16:
                raise Refusal(
                    f"The model's masks for one image are over the limit of {MAX_FOUND_BYTES >> 20} MB."
                )
            seconds += clock() - start + self.runtime_seconds / self.at_once
            height, width = letterbox.image
            found.append(
                Found(
                    width,
                    height,
                    scores.tolist(),
                    [] if boxes is None else boxes.tolist(),
                    list(masks),
                    seconds=seconds,
                    yardstick_seconds=self._yardstick.seconds_after(seconds),
                    flops=max(float(flops), 0) / self.at_once,
                    parameters=self.parameters,
                )
            )
        return found

    def _place_in_batch(self, pixels: Pixels) -> Placed:
        """Places that are left over hold earlier images. A graph cannot tell which ones are asked about."""
        start, layout, image = clock(), self.layout, self.layout.image
        letterbox = layout.letterbox((pixels.shape[0], pixels.shape[1]))
        planes = letterbox.fill(as_planes(pixels, image.channels), layout.padding)
        shape = image.batch, image.channels, *planes.shape[1:]
        if self._batch.shape != shape:
            self._batch = np.empty(shape, image.dtype)
            for place in range(image.batch if image.batch > 1 else 0):  # blanks would be easy to skip
                image.write(np.roll(planes, place + 1, axis=2), self._batch[place])
        self._place = (self._place + 1) % image.batch
        image.write(planes, self._batch[self._place])
        return Placed(letterbox, self._place, clock() - start)

    def _own_part(self, name: str, output: object, place: int) -> np.ndarray:
        if not isinstance(output, np.ndarray) or output.dtype.kind not in "buif":
            raise UnknownLayout(f"The output {quote(name)} is not a tensor of numbers.")
        if (batch := self.layout.image.batch) == 1:
            return output
        if output.shape[:1] != (batch,):
            raise UnknownLayout(
                f"It takes {batch} images at once, so each output's first axis must be as long."
            )
        return output[place : place + 1]

    @contextmanager
    def _naming_ends(self) -> Iterator[None]:
        try:
            yield
        except UnknownLayout as expected:
            raise Refusal(f"The model's layout does not fit. {expected} {self._ends}") from None


def warm_up() -> None:
    """Does all that libraries put off until their first use, and that may need a file."""
    Image.init()
    Image.new("RGB", (8, 8), "red").save(file := io.BytesIO(), "JPEG")
    pixels = decode_image(file.getvalue(), "")
    nodes = [helper.make_node("MatMul", ["image", "image"], ["masks"])]
    image = helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [4, 4])
    data = own_model(nodes, [image], ["masks"]).SerializeToString()
    Model(data, "semantic").run(pixels).to_bytes()
    suppress_upright(np.ones((1, 4)), np.zeros(1, np.int64), 0.5, 1)
    np.unique(disturb(pixels, 0, Trial(0, 0)))
    with suppress(Refusal):
        Model(data[:-9], "semantic")
