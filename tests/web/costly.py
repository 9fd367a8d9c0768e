"""The legal entries and datasets that cost the most to draw.

Each of COSTLY makes a file for any dataset. One of detections fills the first `images` test images with
100 each, all of one score, so that a page of the explorer draws every one of them.
"""

import json
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ssdd_eval import TASKS, Dataset
from ssdd_eval.datasets import Split
from ssdd_eval.datasets.model import make_labels
from ssdd_eval.geometry.raster import compress

AN_IMAGE = 100
A_PAGE = 12


class Costly(NamedTuple):
    task: str
    shape: Callable  # from an image's width and height to a row's geometry
    images: int = A_PAGE
    an_image: int = AN_IMAGE
    score: float = 0.5

    def write(self, dataset):
        """The file's bytes."""
        row = cache(lambda width, height: json.dumps(self.shape(width, height), separators=(",", ":"))[1:])
        rows = [
            f'{{"image_id":{json.dumps(name)},"score":{self.score},{row(*size)}'
            for name, size in zip(dataset.test.names[: self.images], dataset.test.size.tolist(), strict=False)
            for _ in range(self.an_image)
        ]
        return f"[{','.join(rows)}]".encode()


class CostlyPixels(NamedTuple):
    """A zip of PNG masks, in which each pixel is a ship by this chance."""

    share: float
    task: str = "semantic"

    def write(self, dataset):
        random = np.random.default_rng(0)
        noise = cache(
            lambda width, height: random.integers(0, 100, (height, width), np.uint8) < 100 * self.share
        )
        sizes = zip(dataset.test.names[:A_PAGE], dataset.test.size.tolist(), strict=False)
        return TASKS[self.task].to_file({name: noise(*size) for name, size in sizes})


def _mask(runs, width, height):
    counts = compress([*runs, width * height - sum(runs)], width, height)
    return {"segmentation": {"size": [height, width], "counts": counts.decode()}}


def _specks(count):
    def shape(width, height):
        gap = (width * height) // (count + 1) - 1
        return _mask([gap, 1] * count, width, height)

    return shape


def _noise(width, height):
    runs = np.random.default_rng(0).integers(1, 4, min(width * height // 4, 80_000) // 2 * 2)
    return _mask(runs.tolist(), width, height)


def _stripes(count):
    """Very many runs, and few corners."""

    def shape(width, height):
        return _mask([1, 1] * min(height // 2 * (width - 1), count), width, height)

    return shape


def _long_outline(width, height):
    """A thin diagonal across the image, which turns at every pixel."""
    return {"segmentation": [[0, 0, 3, 0, width, height, width - 3, height]]}


def _many_rings(width, height):
    corners = [(4 * across, 4 * down) for across in range(15) for down in range(15)]
    return {"segmentation": [[x, y, x + 2, y, x, y + 2] for x, y in corners]}


def _far_box(width, height):
    return {"bbox": [-9.87654 * width, -9.87654 * height, 20.12345 * width, 20.12345 * height]}


def _far_corners(width, height):
    corners = np.array([[-9.8765, -1.2345], [1.2345, -9.8765], [10.9876, 1.2345], [1.2345, 10.9876]])
    return {"bbox": (corners * (width, height)).ravel().tolist()}


COSTLY = {
    "specks": Costly("segm", _specks(950)),
    "a few specks": Costly("segm", _specks(40)),
    "noise": Costly("segm", _noise),
    "the most run lengths": Costly("segm", _stripes(50_000)),
    "stripes": Costly("segm", _stripes(9_000)),
    "many rings": Costly("segm", _many_rings),
    "long outlines": Costly("segm", _long_outline),
    "huge coordinates and scores": Costly("rbox", _far_corners, score=-1.2345678901234567e300),
    "100 boxes on every image": Costly("bbox", _far_box, images=10_000),
    "100 masks on every image": Costly("segm", _specks(10), images=10_000),
    "pixel noise": CostlyPixels(0.5),
    "pixel specks": CostlyPixels(0.02),
}


def made_up_dataset(name, images, ships_an_image, side, label_kinds=("bbox", "rbox", "segm")):
    """Square images without pixels, each with a grid of ships."""
    across = int(np.ceil(np.sqrt(ships_an_image)))
    step = side / (across + 1)
    top_lefts = [(step * (0.5 + at % across), step * (0.5 + at // across)) for at in range(ships_an_image)]
    long, short = min(0.6 * step, 60), min(0.3 * step, 30)
    boxes = [[x, y, long, short] for x, y in top_lefts]
    corners = [[x + 1, y, x + long, y + 1, x + long - 1, y + short, x, y + short - 1] for x, y in top_lefts]
    image = np.repeat(np.arange(images), ships_an_image).tolist()
    size = np.full((images, 2), side)
    numbers = {"bbox": boxes, "rbox": corners, "segm": [[ring] for ring in corners]}
    area = [long * short] * len(image)
    labels = {kind: make_labels(kind, image, numbers[kind] * images, size, area) for kind in label_kinds}
    names = tuple(f"picture{number:05}" for number in range(images))
    test = Split(names, np.arange(1, images + 1), size, labels)
    return Dataset(name, test, {"all": np.ones(images, bool)}, title=name)


COSTLY_DATASETS = {
    "very large images": lambda: made_up_dataset("large", 24, 10, 20_000),
    "very many ships": lambda: made_up_dataset("crowded", 24, 2_000, 2_000),
    "very many images": lambda: made_up_dataset("many", 12_000, 3, 800),
}
