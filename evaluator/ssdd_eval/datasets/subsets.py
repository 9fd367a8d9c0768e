"""The subsets of the test split that follow from a rule."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np

from ..arrays import Bools
from ..geometry import Quads
from .files import Files
from .model import Split

DENSE_SHIPS = 8
SMALL_BOX_AREA = 1000

RULES = {
    "all": "Every test image.",
    "inshore": "The dataset's own list of scenes with land.",
    "offshore": "The dataset's own list of scenes of open sea.",
    "dense_small": f"Derived by rule: {DENSE_SHIPS} or more ships with a box under {SMALL_BOX_AREA} px².",
    "dense_berthed": "Derived by rule: inshore, and two ships' rotated boxes touch or overlap.",
    "unseen": "Derived by rule: no byte-identical image in the training split.",
}


def dense_small(test: Split) -> Bools:
    boxes = test.labels["bbox"]
    return np.bincount(boxes.image[boxes.area < SMALL_BOX_AREA], minlength=len(test.names)) >= DENSE_SHIPS


def dense_berthed(test: Split, inshore: Bools) -> Bools:
    import shapely  # slow to import, and scoring needs it nowhere else

    labels = test.labels["rbox"]
    assert isinstance(labels.shapes, Quads)
    polygons = shapely.polygons(labels.shapes.corners.reshape(-1, 4, 2))
    rows_by_image = labels.rows_by_image(len(test.names))
    berthed = np.zeros_like(inshore)
    for image in np.flatnonzero(inshore):
        ships = polygons[rows_by_image[image].start : rows_by_image[image].stop]
        one, other = shapely.STRtree(ships).query(ships, predicate="intersects")
        berthed[image] = (one != other).any()
    return berthed


def unseen(test: Sequence[str], train: Sequence[str], files: Files, paths: Mapping[str, str]) -> Bools:
    """Reads only the files that share their length with one of the other split."""
    length = {name: files.size(paths[name]) for name in (*test, *train)}
    shared = {length[name] for name in test} & {length[name] for name in train}
    digest = {
        name: hashlib.sha256(files.read(paths[name])).digest() for name in length if length[name] in shared
    }
    seen = {digest[name] for name in train if name in digest}
    return np.array([digest.get(name) not in seen for name in test], dtype=bool)
