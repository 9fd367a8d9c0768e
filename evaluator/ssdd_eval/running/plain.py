"""Plain models: raw pixels in, and outputs named `boxes`, `scores` and `masks`."""

import math
from collections.abc import Mapping

import numpy as np
import onnx

from ..arrays import span
from ..errors import Refusal
from ..protocol import MAX_PER_IMAGE
from ..reading.memory import SHIP_PROBABILITY
from ..reading.rows import LABEL_KIND_BY_NUMBERS
from ..reading.semantic.arrays import CLASSES, ship_pixels
from ..reading.wording import SHAPES
from ..tasks import Task
from .images import Letterbox, Size, neighbours
from .layout import ImageInput, Layout, Shapes, UnknownLayout, best_first, check_rows, finite, lengths_of
from .masks import ALL, Window, encode, encode_whole, stretch

# For what a task's files hold: the outputs that can give it, as shapes and scores. The first that fit count.
MASK_OUTPUTS = [("masks", "mask_scores"), ("masks", "scores")]
OUTPUTS: dict[str, list[tuple[str, ...]]] = {
    "bbox": [("boxes", "scores")],
    "rbox": [("rotated_boxes", "rotated_scores"), ("rotated_boxes", "scores"), ("boxes", "scores")],
    "segm": [*MASK_OUTPUTS],
    "png": [*MASK_OUTPUTS, ("masks",)],
}


class Plain(Layout):
    padding = 0

    def __init__(self, graph: onnx.GraphProto, task: Task, threshold: float | None) -> None:
        self.task = task
        self.threshold = SHIP_PROBABILITY if threshold is None else threshold
        given = {output.name: output for output in graph.output}
        fitting = {
            holds: [names for names in choices if given.keys() >= set(names)]
            for holds, choices in OUTPUTS.items()
        }
        if not any(fitting.values()):
            raise UnknownLayout(
                "A model must be an export of Ultralytics, with its metadata, or have outputs named boxes "
                "and scores, and masks if it has any. A wrapper of a few lines gives any model those."
            )
        self.image = ImageInput.of(graph)
        if not fitting[task.predicted_as]:
            needed = " and ".join(OUTPUTS[task.predicted_as][-1])
            raise UnknownLayout(
                f"The task {task.name} scores {task.shapes}, which need the outputs {needed}."
            )
        self.outputs = fitting[task.predicted_as][0]
        if self.outputs[0] != "masks" and (lengths := lengths_of(given[self.outputs[0]])):
            self._check_box_kind(lengths[-1])
        if "labels" in given and len(self.outputs) > 1:
            self.outputs = (*self.outputs, "labels")
        size = self.image.size
        fitted = f"letterboxed to {size[1]}×{size[0]}" if size else "at their own size"
        self.description = f"Plain model ({', '.join(self.outputs)}); images {fitted}"

    def letterbox(self, image: Size) -> Letterbox:
        return Letterbox.fitting(image, self.image.size or image)

    def shapes(self, outputs: Mapping[str, np.ndarray], letterbox: Letterbox) -> Shapes:
        if len(self.outputs) == 1:
            return Shapes(np.ones(1), masks=[self._whole_mask(outputs["masks"], letterbox)])
        shapes_name, scores_name, *_ = self.outputs
        check_rows(outputs[scores_name].size)
        scores = finite(outputs[scores_name], scores_name).ravel()
        if not len(scores):
            return Shapes(scores)
        best = best_first(scores, scores != 0, MAX_PER_IMAGE)  # outputs of a fixed length are filled with 0
        if "labels" in outputs and outputs["labels"].size == len(scores):
            _check_one_class(outputs["labels"].ravel()[best])
        if shapes_name == "masks":
            masks = self._masks(outputs["masks"], len(scores), letterbox.outer)
            return Shapes(scores[best], masks=[_instance_mask(masks[row], letterbox) for row in best])
        boxes = finite(self._boxes(outputs[shapes_name], len(scores)), shapes_name)[best]
        return Shapes(scores[best], boxes if letterbox.changes_nothing else letterbox.boxes_in_image(boxes))

    def _boxes(self, boxes: np.ndarray, count: int) -> np.ndarray:
        numbers = boxes.size // count
        is_rows = boxes.shape[-1:] == (numbers,) or boxes.shape[-2:] == (numbers / 2, 2)
        if boxes.size % count or numbers not in LABEL_KIND_BY_NUMBERS or not is_rows:
            raise UnknownLayout(
                f"For {count:,} scores, {self.outputs[0]} had the shape {list(boxes.shape)}. "
                "It needs a row for each score: 4 numbers, or 5 or 8 for a rotated box."
            )
        self._check_box_kind(numbers)
        return boxes.reshape(count, numbers)

    def _check_box_kind(self, numbers: int) -> None:
        kind = LABEL_KIND_BY_NUMBERS.get(numbers, self.task.predicted_as)
        if kind != self.task.predicted_as:
            raise Refusal(
                f"The model gives {SHAPES[kind]}, of {numbers} numbers each, "
                f"but the task {self.task.name} scores {self.task.shapes}."
            )

    def _masks(self, masks: np.ndarray, count: int, size: Size) -> np.ndarray:
        if masks.shape[-2:] != size or math.prod(masks.shape[:-2]) != count:
            raise UnknownLayout(
                f"For {count:,} scores, masks had the shape {list(masks.shape)}. "
                f"It needs a mask for each score, as large as the input: {[count, *size]}."
            )
        return masks.reshape(count, *size)

    def _whole_mask(self, output: np.ndarray, letterbox: Letterbox) -> str:
        """From a segmentation network's one map, or its maps of background and ship."""
        values, size = output, letterbox.outer
        if values.shape[-2:] != size and values.shape[-3:-1] == size:
            values = np.moveaxis(values, -1, -3)
        if values.shape[-2:] != size or math.prod(values.shape[:-2]) not in (1, CLASSES):
            raise UnknownLayout(
                f"masks had the shape {list(output.shape)}. Without scores, it must be as large as the "
                f"input, {list(size)}, with one channel, or with two for background and ship."
            )
        values, where = values.reshape(-1, *size), "The model's output 'masks'"
        if letterbox.changes_nothing:
            return encode_whole(ship_pixels(values, where, self.threshold))
        threshold = self.threshold
        if values.dtype.kind != "f":  # class numbers cannot be blended
            values, threshold = ship_pixels(values, where, threshold)[None], SHIP_PROBABILITY
        maps = [_in_image(_without_padding(finite(each, "masks"), letterbox), letterbox) for each in values]
        return encode_whole(ship_pixels(np.stack(maps), where, threshold))


def _check_one_class(labels: np.ndarray) -> None:
    if len(labels) and (labels != labels[0]).any():
        raise Refusal(
            "The model's output 'labels' has several classes. Keep only the ships inside the graph, "
            "or leave this output out if every class is a kind of ship."
        )


def _instance_mask(mask: np.ndarray, letterbox: Letterbox) -> str:
    """From a bitmap, or from probabilities."""
    if mask.dtype != bool:
        if not mask.min() >= 0:
            finite(mask, "masks")
            raise Refusal("The model's output 'masks' holds logits. Give their sigmoid, or masks > 0.")
        if mask.dtype.kind != "f":
            mask = mask > 0
    mask = _without_padding(mask, letterbox)
    inside = mask if mask.dtype == bool else mask > SHIP_PROBABILITY
    if letterbox.inner == letterbox.image:
        return encode_whole(inside)

    def reached(axis: int) -> slice:
        low, high, _ = neighbours(letterbox.inner[axis], letterbox.image[axis])
        used = inside.any(axis=1 - axis)
        return span(used[low] | used[high])

    window = reached(0), reached(1)
    return encode(_in_image(mask, letterbox, window) > SHIP_PROBABILITY, window, letterbox.image)


def _without_padding(values: np.ndarray, letterbox: Letterbox) -> np.ndarray:
    (top, left), (height, width) = letterbox.corner, letterbox.inner
    return values[top : top + height, left : left + width]


def _in_image(values: np.ndarray, letterbox: Letterbox, window: Window = (ALL, ALL)) -> np.ndarray:
    """A map of the scaled image, at the pixels in a window of the image itself."""
    height, width = letterbox.image
    return stretch(stretch(values, height, window[0]).T, width, window[1]).T
