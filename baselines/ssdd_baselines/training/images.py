"""The training images in memory: their labels, their clutter, and those that are held out."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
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

from ..boxes import iou
from ..pixels import Grey, decode

SAME_SHIP = 0.3  # the least IoU between a box and the bounds of its ship's other labels
PATCH = 32  # clutter is measured on squares of this many pixels


class MaskLabel(NamedTuple):
    """A mask, cut to its ship."""

    origin: Floats  # x and y of its top left corner
    pixels: Bools

    @property
    def box(self) -> Floats:
        return np.r_[self.origin, self.origin + self.pixels.shape[::-1]]


@dataclass(frozen=True)
class TrainingImage:
    pixels: Grey
    boxes: Floats  # [ships, 4]: x1, y1, x2, y2
    outlines: list[Floats]  # each [points, 2], touching all four sides of its box
    traced: bool  # the outlines follow the hulls, so they give a tight box at any angle
    corners: Floats  # [ships, 4, 2] of the rotated boxes; NaN for a ship that has none
    masks: list[MaskLabel | None]

    def without(self, offset: tuple[float, float]) -> TrainingImage:
        return replace(
            self,
            boxes=self.boxes - np.tile(offset, 2),
            outlines=[outline - offset for outline in self.outlines],
            corners=self.corners - offset,
            masks=[mask and MaskLabel(mask.origin - offset, mask.pixels) for mask in self.masks],
        )


def load_training_images(dataset: Dataset) -> list[TrainingImage]:
    """A dataset without boxes gets those around its masks, or else around its rotated boxes."""
    split = dataset.train
    shapes = {kind: _by_image(split, kind) for kind in ("bbox", "rbox", "segm")}
    if not any(map(any, shapes.values())):
        raise DatasetError(f"The dataset {dataset.name} has no training images with labels.")
    images = []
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
        masks = [mask for rings in polygons if (mask := _rasterised(rings, *pixels.shape))]
        images.append(make_training_image(pixels, boxes, hulls, corners, masks))
    return images


def labelled_tasks(images: list[TrainingImage]) -> tuple[str, ...]:
    labelled = {
        "bbox": True,
        "rbox": any(np.isfinite(image.corners).any() for image in images),
        "segm": any(any(image.masks) for image in images),
    }
    return tuple(task for task, has_labels in labelled.items() if has_labels)


def make_training_image(
    pixels: Grey,
    boxes: Floats,
    hulls: list[Floats],
    corners: Sequence[Floats] = (),
    masks: Sequence[MaskLabel] = (),
) -> TrainingImage:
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
    return TrainingImage(
        pixels, boxes, outlines, traced, own_corners, list(map(own_masks.get, range(len(boxes))))
    )


def _by_image(split: Split, kind: str) -> list[list]:
    if kind not in split.labels:
        return [[] for _ in split.names]
    numbers = split.labels[kind].numbers()
    return [numbers[own.start : own.stop] for own in split.labels[kind].rows_by_image(len(split.names))]


def _bounds(points: Floats) -> Floats:
    return np.r_[points.min(0), points.max(0)]


def _rasterised(rings: list, height: int, width: int) -> MaskLabel | None:
    """As the evaluator fills it."""
    runs = {"size": [height, width], "counts": fill_coco(rings, width, height)}
    x, y, across, down = coco_mask.toBbox(runs).astype(int)
    pixels = coco_mask.decode(runs)[y : y + down, x : x + across].astype(bool, order="C")
    return MaskLabel(np.array([x, y], float), pixels) if pixels.size else None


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


def label_offset(images: list[TrainingImage]) -> tuple[float, float]:
    """The median step from a small ship's bright centre to its box's centre.

    SSDD's boxes lie most of a pixel up and left of their ships. Flips would turn that bias into noise,
    so training takes it off the labels and prediction puts it back on the boxes.
    """
    steps = []
    for image in images:
        for box in image.boxes:
            x1, y1, x2, y2 = box.round().astype(int) + np.array([-3, -3, 3, 3])
            window = image.pixels[y1:y2, x1:x2]
            if window.shape == (y2 - y1, x2 - x1) and max(window.shape) < 48 and window.any():
                bright = (window - 0.4 * window.max()).clip(0)
                y, x = (np.indices(window.shape) * bright).sum((1, 2)) / bright.sum() + 0.5
                steps.append((box[:2] + box[2:]) / 2 - (x1 + x, y1 + y))
    x, y = np.median(steps, axis=0).round(2).tolist() if steps else (0.0, 0.0)
    return x, y


def clutter(image: TrainingImage) -> Floats:
    """For each patch, how much structure it has besides ships and speckle: high on land, low at sea."""
    height, width = image.pixels.shape
    rows, columns = max(height // PATCH, 1), max(width // PATCH, 1)
    smooth = cv2.resize(image.pixels, (columns * 8, rows * 8), interpolation=cv2.INTER_AREA)
    spread: np.ndarray = smooth.reshape(rows, 8, columns, 8).std(axis=(1, 3))
    for x1, y1, x2, y2 in (
        image.boxes.clip(0) / [width, height, width, height] * ([columns, rows] * 2)
    ).astype(int):
        spread[y1 : y2 + 1, x1 : x2 + 1] = 0
    return spread


def held_out(dataset: Dataset, share: float) -> Dataset:
    """Chooses by a hash of each file, so identical images fall on one side and every run gets the same."""

    def hash_share(name: str) -> float:
        return int.from_bytes(hashlib.sha256(dataset.read_image(name)).digest()[:4], "big") / 2**32

    return dataset.holdout(name for name in dataset.train.names if hash_share(name) < share)
