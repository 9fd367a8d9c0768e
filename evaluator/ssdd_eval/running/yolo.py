"""Exports of Ultralytics, which give what its `predict(conf=0.001, retina_masks=True)` gives.

Its defaults change between releases. A file is run with those of the release that wrote it.
"""

import ast
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import onnx

from ..datasets.model import LABEL_KINDS
from ..errors import Refusal
from ..protocol import MAX_PER_IMAGE
from ..reading.wording import quote
from ..tasks import TASKS, Task
from .images import Letterbox, Size
from .layout import (
    ImageInput,
    Layout,
    Shapes,
    UnknownLayout,
    best_first,
    check_input_size,
    check_rows,
    finite,
)
from .masks import encode, enlarging, stretch
from .suppression import suppress_rotated, suppress_upright

LEAST_SCORE = 0.001
MOST_CANDIDATES = 30_000
MOST_KEPT = 300  # more than are scored, since boxes with an empty mask are dropped later
PROTOTYPE_STRIDE = 4
REACH = 2  # cells of a prototype, around a pixel's nearest, that can weigh on it
# What each of its tasks gives, as tasks name what their files hold.
GIVES = {"detect": ("bbox",), "obb": ("rbox",), "segment": ("segm", "png", "bbox")}


@dataclass(frozen=True)
class Defaults:
    since: tuple[int, ...]  # a release
    overlap: float  # of NMS
    dynamic_side: int | None  # to which a dynamic model's images are scaled; None for the export's own
    pixel_centre: float  # the point of a pixel that must lie in a box, for the pixel to be in its mask
    two_steps_up_to: float  # pixels of all an image's masks, above which they are enlarged in one step


DEFAULTS = (
    Defaults((8, 4, 277), overlap=0.5, dynamic_side=None, pixel_centre=0.5, two_steps_up_to=2**22),
    Defaults((8, 4, 255), overlap=0.5, dynamic_side=None, pixel_centre=0, two_steps_up_to=2**22),
    Defaults((), overlap=0.7, dynamic_side=640, pixel_centre=0, two_steps_up_to=math.inf),
)


def is_ultralytics(metadata: Mapping[str, str]) -> bool:
    return metadata.keys() >= {"task", "names", "imgsz", "stride"}


class Yolo(Layout):
    padding = 114

    def __init__(self, graph: onnx.GraphProto, metadata: Mapping[str, str], task: Task) -> None:
        self.kind = metadata["task"]
        is_detr = re.search("RT-?DETR", f"{metadata.get('head')} {metadata.get('description')}"[:40], re.I)
        if self.kind not in GIVES or is_detr:
            raise UnknownLayout(
                f"It is an export of Ultralytics for {quote(self.kind)}, with the head "
                f"{quote(metadata.get('head', ''))}. Only YOLO's detect, obb and segment are run as they "
                "are. Wrap any other model so that it gives boxes and scores."
            )
        if task.predicted_as not in GIVES[self.kind]:
            fits = " or ".join(name for name, each in TASKS.items() if each.predicted_as in GIVES[self.kind])
            raise Refusal(
                f"This Ultralytics {self.kind} model gives no {task.shapes}, which the task {task.name} "
                f"scores. Its task is {fits}."
            )
        self.wants_masks = LABEL_KINDS[task.label_kind].has_polygons
        try:
            self._read(graph, metadata)
        except ValueError, SyntaxError, TypeError, AttributeError, RecursionError, OverflowError:
            raise UnknownLayout("Its Ultralytics metadata is damaged. Export it again.") from None
        check_input_size(self.image.batch, self.room)
        count = 2 if self.kind == "segment" else 1
        self.outputs = [output.name for output in graph.output[:count]]
        if len(self.outputs) < count:
            raise UnknownLayout("A segment model must also give its prototypes of masks.")

    def _read(self, graph: onnx.GraphProto, metadata: Mapping[str, str]) -> None:
        release = tuple(map(int, re.findall(r"\d+", metadata.get("version", ""))[:3]))
        self.defaults = next(each for each in DEFAULTS if release >= each.since)
        self.image = ImageInput.of(graph, int(metadata.get("channels", 3)))
        self.stride = max(int(metadata["stride"]), 1)
        side = self.defaults.dynamic_side or int(np.max(ast.literal_eval(metadata["imgsz"])))
        self.room = self.image.size or (max(math.ceil(side / self.stride), 1) * self.stride,) * 2

        names = ast.literal_eval(metadata["names"])
        ships = [int(number) for number, name in names.items() if str(name).lower() in ("ship", "ships")]
        self.classes = max(len(names), 1)
        self.ship_class = ships[0] if len(ships) == 1 and len(names) > 1 else None
        has_nms = bool(ast.literal_eval(metadata.get("args", "{}")).get("nms"))
        self.is_final = has_nms or metadata.get("end2end") == "True"

        fitted = "letterboxed to" if self.image.size else "scaled to fit"
        suppression = "end to end" if self.is_final else f"NMS at IoU {self.defaults.overlap}"
        parts = [
            f"Ultralytics {'.'.join(map(str, release))[:20]} {self.kind}",
            f"images {fitted} {self.room[1]}×{self.room[0]}",
            "its own NMS and score threshold" if has_nms else suppression,
        ]
        if self.classes > 1:
            parts.append("every class counts as a ship" if self.ship_class is None else "only the class ship")
        self.description = "; ".join(parts)

    def letterbox(self, image: Size) -> Letterbox:
        return Letterbox.fitting(image, self.room, None if self.image.size else self.stride)

    def shapes(self, outputs: Mapping[str, np.ndarray], letterbox: Letterbox) -> Shapes:
        table, *rest = (finite(outputs[name], name) for name in self.outputs)
        if table.ndim != 3 or not len(table) or any(each.ndim != 4 or not each.size for each in rest):
            raise self._unexpected(outputs)
        extras = len(rest[0][0]) if rest else int(self.kind == "obb")  # weights of prototypes, or the angle
        check_rows(max(table.shape[1:]))
        # Older releases do not mark a model as end to end.
        if table.shape[2] == 6 + extras and (self.is_final or table.shape[1] != 4 + self.classes + extras):
            boxes, scores, extra = self._final_rows(table[0])
        elif table.shape[1] == 4 + self.classes + extras:
            boxes, scores, extra = self._suppressed(table[0])
        else:
            raise self._unexpected(outputs)

        boxes = letterbox.boxes_in_image(np.hstack([boxes, extra]) if self.kind == "obb" else boxes)
        if not rest:
            return Shapes(scores[:MAX_PER_IMAGE], boxes[:MAX_PER_IMAGE])
        masks = self._masks(rest[0][0], extra, boxes, letterbox)
        rows = list(masks)
        return (
            Shapes(scores[rows], masks=[*masks.values()])
            if self.wants_masks
            else Shapes(scores[rows], boxes[rows])
        )

    def _unexpected(self, outputs: Mapping[str, np.ndarray]) -> UnknownLayout:
        shapes = " and ".join(str(list(outputs[name].shape)) for name in self.outputs)
        return UnknownLayout(
            f"Outputs of the shape {shapes} are not those of an Ultralytics {self.kind} model."
        )

    def _ships(self, scores: np.ndarray, classes: np.ndarray, most: int) -> np.ndarray:
        likely = scores > LEAST_SCORE
        return best_first(
            scores, likely if self.ship_class is None else likely & (classes == self.ship_class), most
        )

    def _final_rows(self, table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each row is a box, a score, a class and the extras."""
        rows = table[self._ships(table[:, 4], table[:, 5], MOST_KEPT)]
        return rows[:, :4], rows[:, 4], rows[:, 6:]

    def _suppressed(self, table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each column is a centre and size, a score for each class, and the extras."""
        by_class = slice(4, 4 + self.classes)
        rows = table[:, table[by_class].max(axis=0) > LEAST_SCORE].T
        scores, classes = rows[:, by_class].max(axis=1), rows[:, by_class].argmax(axis=1)
        best = self._ships(scores, classes, MOST_CANDIDATES)
        boxes, scores, classes, extra = (
            rows[best, :4],
            scores[best],
            classes[best],
            rows[best, by_class.stop :],
        )
        if self.kind == "obb":
            kept = suppress_rotated(np.hstack([boxes, extra]), classes, self.defaults.overlap, MAX_PER_IMAGE)
            return boxes[kept], scores[kept], extra[kept]
        most = MOST_KEPT if self.kind == "segment" else MAX_PER_IMAGE
        kept = suppress_upright(boxes, classes, self.defaults.overlap, most)
        centre, half = boxes[kept, :2], boxes[kept, 2:] / 2
        return np.hstack([centre - half, centre + half]), scores[kept], extra[kept]

    def _masks(
        self, prototypes: np.ndarray, weights: np.ndarray, boxes: np.ndarray, letterbox: Letterbox
    ) -> dict[int, str]:
        """By row, for the best rows whose mask is not empty."""
        if not len(boxes):
            return {}
        in_two_steps = len(boxes) * math.prod(letterbox.image) <= self.defaults.two_steps_up_to
        down, across = _to_image(prototypes.shape[1:], letterbox.image, in_two_steps)
        edges = np.ceil(boxes.astype(np.float32) - self.defaults.pixel_centre).astype(int).clip(0)
        cell_row, cell_column = down.argmax(axis=1).tolist(), across.argmax(axis=1).tolist()
        by_row, masks = prototypes.transpose(1, 0, 2), {}
        for row, (left, top, right, bottom) in enumerate(edges.tolist()):
            if left >= right or top >= bottom:
                continue
            window = slice(top, bottom), slice(left, right)
            ys = slice(max(cell_row[top] - REACH, 0), cell_row[bottom - 1] + REACH + 1)
            xs = slice(max(cell_column[left] - REACH, 0), cell_column[right - 1] + REACH + 1)
            logits = weights[row] @ by_row[ys, :, xs]
            patch = down[window[0], ys] @ logits @ across[window[1], xs].T > 0
            if patch.any():
                masks[row] = encode(patch, window, letterbox.image)
            if len(masks) == MAX_PER_IMAGE:
                break
        return masks


def _to_image(prototypes: tuple[int, ...], image: Size, in_two_steps: bool) -> list[np.ndarray]:
    """For rows and for columns, the matrix from the prototypes' cells to the image's pixels.

    In two steps, the cells are first enlarged until the letterbox's padding is a whole number of them.
    """
    height, width = prototypes
    fine = Letterbox.fitting(image, (height * PROTOTYPE_STRIDE, width * PROTOTYPE_STRIDE))
    factor = PROTOTYPE_STRIDE // math.gcd(PROTOTYPE_STRIDE, *fine.corner, *fine.inner)
    if not in_two_steps:
        margin = PROTOTYPE_STRIDE / factor / 2
        axes = zip(prototypes, fine.corner, fine.inner, image, strict=True)
        return [_in_one_step(*axis, margin) for axis in axes]
    cut = Letterbox.fitting(image, (height * factor, width * factor))
    return [
        stretch(enlarging(cells, factor)[start : start + length], pixels)
        for cells, start, length, pixels in zip(prototypes, cut.corner, cut.inner, image, strict=True)
    ]


def _in_one_step(cells: int, start: int, length: int, pixels: int, margin: float) -> np.ndarray:
    """The image covers `length` pixels of the input from `start`. Its edges are read `margin` inside."""
    centres = ((np.arange(pixels) + 0.5) * (length / pixels)).clip(margin, length - margin) + start
    places = (centres / PROTOTYPE_STRIDE - 0.5).clip(0, cells - 1).astype(np.float32)
    distances = np.abs(places[:, None] - np.arange(cells, dtype=np.float32))
    return (1 - distances).clip(0)
