"""Non-maximum suppression. Both kinds take boxes with the best first, and give the rows that stay."""

from functools import cache

import numpy as np
import onnx
from onnx import helper

from ..arrays import Ints
from .runtime import Session, open_session, own_model

BETTER_AT_ONCE = 48
TINY = 1e-7


def suppress_upright(boxes: np.ndarray, classes: Ints, overlap: float, most: int) -> Ints:
    """Greedy, within each class. A box is its centre and size."""
    present, own = np.unique(classes, return_inverse=True)
    ranks = np.zeros((len(present), len(boxes)), np.float32)
    ranks[own, np.arange(len(boxes))] = np.arange(len(boxes), 0, -1)
    given = {
        "boxes": np.ascontiguousarray(boxes[None], np.float32),
        "scores": ranks[None],
        "most": np.array([most], np.int64),
        "overlap": np.array([overlap], np.float32),
        "least": np.array([0.5], np.float32),
    }
    [kept] = _session().run(None, given)
    return np.sort(kept[:, 2])[:most]


def suppress_rotated(boxes: np.ndarray, classes: Ints, overlap: float, most: int) -> Ints:
    """Fast NMS (Bolya et al., 2019), in which a box that is dropped still drops others.

    A box is its centre, size and angle. Overlap is ProbIoU (Llerena et al., 2021): one minus the Hellinger
    distance between two Gaussians that have the boxes' moments.
    """
    x, y, width, height, angle = boxes.T.astype(np.float64)
    along, across, cos, sin = width**2 / 12, height**2 / 12, np.cos(angle), np.sin(angle)
    xx, yy = along * cos**2 + across * sin**2, along * sin**2 + across * cos**2
    gaussians = np.stack([-x, -y, xx, yy, (along - across) * cos * sin])
    mirrored = gaussians * [[-1], [-1], [1], [1], [1]]  # so that one sum gives distances and joint moments
    spread = np.sqrt(along * across)
    nearest = -np.log(1 + TINY - (1 - overlap) ** 2)  # that overlap as a Bhattacharyya distance

    kept = np.arange(len(boxes))
    for start in range(0, len(boxes), BETTER_AT_ONCE):
        settled = np.searchsorted(kept, start, side="right")
        if settled >= min(most, len(kept)):
            break
        better, worse = np.arange(start, min(start + BETTER_AT_ONCE, len(boxes)))[:, None], kept[settled:]
        dx, dy, xx, yy, xy = gaussians[:, better] + mirrored[:, None, worse]
        joint = np.maximum(xx * yy - xy * xy, 0)
        apart = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / (4 * (joint + TINY))
        unlike = np.log(joint / (4 * spread[better] * spread[worse] + TINY) + TINY) / 2
        drops = (apart + unlike < nearest) & (better < worse) & (classes[better] == classes[worse])
        kept = np.concatenate([kept[:settled], worse[~drops.any(axis=0)]])
    return kept[:most]


@cache
def _session() -> Session:
    types = dict.fromkeys(("boxes", "scores", "most", "overlap", "least"), onnx.TensorProto.FLOAT)
    types["most"] = onnx.TensorProto.INT64
    inputs = [helper.make_tensor_value_info(name, kind, None) for name, kind in types.items()]
    node = helper.make_node("NonMaxSuppression", list(types), ["kept"], center_point_box=1)
    return open_session(own_model([node], inputs, ["kept"]))
