"""The training images in memory, and where in them it pays to look."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import cv2
import numpy as np
import torch
from pycocotools import mask as coco_mask
from scipy.optimize import linear_sum_assignment

from ssdd_eval import Dataset, DatasetError
from ssdd_eval.arrays import Bools, Floats
from ssdd_eval.datasets import Split
from ssdd_eval.geometry.raster import fill_coco
from ssdd_eval.protocol import TASKS

from ..overlap import iou
from ..pixels import Grey, decode

SAME_SHIP = 0.3  # the least IoU between a box and the bounds of its ship's other labels
PATCH = 32  # clutter is measured on squares of this many pixels


class Patch(NamedTuple):
    """A mask, cut to its ship."""

    origin: Floats  # x and y of its top left corner
    pixels: Bools

    @property
    def box(self) -> Floats:
        return np.r_[self.origin, self.origin + self.pixels.shape[::-1]]


@dataclass(frozen=True)
class Scene:
    pixels: Grey
    boxes: Floats  # [ships, 4]: x1, y1, x2, y2
    outlines: list[Floats]  # each [points, 2], touching all four sides of its box
    traced: bool  # the outlines follow the hulls, so they give a tight box at any angle
    corners: Floats  # [ships, 4, 2] of the rotated boxes; NaN for a ship that has none
    masks: list[Patch | None]

    def without(self, offset: tuple[float, float]) -> "Scene":
        return replace(
            self,
            boxes=self.boxes - np.tile(offset, 2),
            outlines=[outline - offset for outline in self.outlines],
            corners=self.corners - offset,
            masks=[mask and Patch(mask.origin - offset, mask.pixels) for mask in self.masks],
        )


def load_scenes(dataset: Dataset) -> list[Scene]:
    """A dataset without boxes gets those around its masks, or else around its rotated boxes."""
    split = dataset.train
    shapes = {task: _by_image(split, task) for task in TASKS}
    if not any(map(any, shapes.values())):
        raise DatasetError(f"The dataset {dataset.name} has no training images with labels.")
    scenes = []
    for name, xywh, quads, polygons in zip(
        split.names, shapes["bbox"], shapes["rbox"], shapes["segm"], strict=True
    ):
        pixels = decode(dataset.read_image(name), name)
        corners = [np.reshape(quad, (4, 2)) for quad in quads]
        hulls = [np.concatenate(rings).reshape(-1, 2) for rings in polygons]
        boxes = np.reshape(xywh, (-1, 2, 2)).cumsum(1).reshape(-1, 4)
        if not xywh:
            hulls = hulls or corners
            boxes = np.reshape([_bounds(hull) for hull in hulls], (-1, 4))
        masks = [patch for rings in polygons if (patch := _rasterised(rings, *pixels.shape))]
        scenes.append(make_scene(pixels, boxes, hulls, corners, masks))
    return scenes


def labelled_tasks(scenes: list[Scene]) -> tuple[str, ...]:
    rotated = any(np.isfinite(scene.corners).any() for scene in scenes)
    return tuple(compress(TASKS, (True, rotated, any(any(scene.masks) for scene in scenes))))


def make_scene(
    pixels: Grey,
    boxes: Floats,
    hulls: list[Floats],
    corners: Sequence[Floats] = (),
    masks: Sequence[Patch] = (),
) -> Scene:
    """The tasks' labels need not be in one order, so each box finds its own shapes."""
    boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(1)]
    fitted = [_fitted_hull(box, hulls) for box in boxes]
    outlines = [outline for outline in fitted if outline is not None]
    traced = len(outlines) == len(boxes)
    if not traced:
        outlines = [box[[[0, 1], [2, 1], [2, 3], [0, 3]]] for box in boxes]
    own_corners = np.full((len(boxes), 4, 2), np.nan)
    for ship, index in _paired(boxes, [_bounds(each) for each in corners]).items():
        own_corners[ship] = corners[index]
    own_masks = {ship: masks[index] for ship, index in _paired(boxes, [mask.box for mask in masks]).items()}
    return Scene(pixels, boxes, outlines, traced, own_corners, list(map(own_masks.get, range(len(boxes)))))


def _by_image(split: Split, task: str) -> list[list]:
    if task not in split.labels:
        return [[] for _ in split.names]
    numbers = split.labels[task].numbers()
    return [numbers[own.start : own.stop] for own in split.labels[task].rows_by_image(len(split.names))]


def _bounds(points: Floats) -> Floats:
    return np.r_[points.min(0), points.max(0)]


def _rasterised(rings: list, height: int, width: int) -> Patch | None:
    """As the evaluator fills it."""
    runs = {"size": [height, width], "counts": fill_coco(rings, width, height)}
    x, y, across, down = coco_mask.toBbox(runs).astype(int)
    pixels = coco_mask.decode(runs)[y : y + down, x : x + across].astype(bool, order="C")
    return Patch(np.array([x, y], float), pixels) if pixels.size else None


def _paired(boxes: Floats, bounds: list[Floats]) -> dict[int, int]:
    """For each box that has one, the shape whose bounds are most like it."""
    overlap = iou(torch.tensor(boxes)[:, None], torch.tensor(np.reshape(bounds, (-1, 4)))).numpy()
    pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    return {ship: index for ship, index in pairs if overlap[ship, index] > SAME_SHIP}


def _fitted_hull(box: Floats, hulls: list[Floats]) -> Floats | None:
    """The hull that this box was drawn around, stretched to meet it exactly."""
    gaps = [np.abs(_bounds(hull) - box).max() for hull in hulls]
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
