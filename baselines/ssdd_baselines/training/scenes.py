"""The training images in memory, and where in them it pays to look."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ssdd_eval import Dataset, DatasetError
from ssdd_eval.arrays import Floats

from ..pixels import Grey, decode

PATCH = 32  # clutter is measured on squares of this many pixels


@dataclass(frozen=True)
class Scene:
    pixels: Grey
    boxes: Floats  # [ships, 4]: x1, y1, x2, y2
    outlines: list[Floats]  # each [points, 2], touching all four sides of its box
    traced: bool  # the outlines follow the hulls, so they give a tight box at any angle

    def without(self, offset: tuple[float, float]) -> "Scene":
        outlines = [outline - offset for outline in self.outlines]
        return replace(self, boxes=self.boxes - np.tile(offset, 2), outlines=outlines)


def load_scenes(dataset: Dataset) -> list[Scene]:
    split = dataset.train
    if "bbox" not in split.labels or not len(split.labels["bbox"].image):
        raise DatasetError(f"The dataset {dataset.name} has no training images with box labels.")
    boxes = np.array(split.labels["bbox"].numbers())
    boxes[:, 2:] += boxes[:, :2]
    hulls: list[list[Floats]] = [[] for _ in split.names]
    if masks := split.labels.get("segm"):
        for image, rings in zip(masks.image, masks.numbers(), strict=False):
            hulls[image].append(np.concatenate(rings).reshape(-1, 2))
    rows = split.labels["bbox"].rows_by_image(len(split.names))
    return [
        make_scene(decode(dataset.read_image(name), name), boxes[own.start : own.stop], own_hulls)
        for name, own, own_hulls in zip(split.names, rows, hulls, strict=True)
    ]


def make_scene(pixels: Grey, boxes: Floats, hulls: list[Floats]) -> Scene:
    boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(1)]
    outlines = [_fitted_hull(box, hulls) for box in boxes]
    traced = [outline for outline in outlines if outline is not None]
    if len(traced) == len(boxes):
        return Scene(pixels, boxes, traced, traced=True)
    return Scene(pixels, boxes, [box[[[0, 1], [2, 1], [2, 3], [0, 3]]] for box in boxes], traced=False)


def _fitted_hull(box: Floats, hulls: list[Floats]) -> Floats | None:
    """The hull that this box was drawn around, stretched to meet it exactly."""
    gaps = [np.abs(np.r_[hull.min(0), hull.max(0)] - box).max() for hull in hulls]
    if not gaps or min(gaps) >= (box[2:] - box[:2]).min() / 2:
        return None
    hull = hulls[int(np.argmin(gaps))]
    return box[:2] + (hull - hull.min(0)) / np.ptp(hull, axis=0) * (box[2:] - box[:2])


def label_offset(scenes: list[Scene]) -> tuple[float, float]:
    """The median step from a small ship's bright centre to its box's centre.

    SSDD's boxes lie most of a pixel up and left of their ships. Flips would turn that bias into noise,
    so training takes it off the labels and prediction puts it back on the boxes.
    """
    steps = []
    for scene in scenes:
        for box in scene.boxes:
            x1, y1, x2, y2 = box.round().astype(int) + np.array([-3, -3, 3, 3])
            window = scene.pixels[y1:y2, x1:x2]
            if window.shape == (y2 - y1, x2 - x1) and max(window.shape) < 48 and window.any():
                bright = (window - 0.4 * window.max()).clip(0)
                y, x = (np.indices(window.shape) * bright).sum((1, 2)) / bright.sum() + 0.5
                steps.append((box[:2] + box[2:]) / 2 - (x1 + x, y1 + y))
    x, y = np.median(steps, axis=0).round(2).tolist() if steps else (0.0, 0.0)
    return x, y


def clutter(scene: Scene) -> Floats:
    """For each patch, how much structure it has besides ships and speckle: high on land, low at sea."""
    height, width = scene.pixels.shape
    rows, columns = max(height // PATCH, 1), max(width // PATCH, 1)
    smooth = cv2.resize(scene.pixels, (columns * 8, rows * 8), interpolation=cv2.INTER_AREA)
    spread: np.ndarray = smooth.reshape(rows, 8, columns, 8).std(axis=(1, 3))
    for x1, y1, x2, y2 in (
        scene.boxes.clip(0) / [width, height, width, height] * ([columns, rows] * 2)
    ).astype(int):
        spread[y1 : y2 + 1, x1 : x2 + 1] = 0
    return spread
