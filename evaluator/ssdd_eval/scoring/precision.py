"""Interpolated precision at fixed recall points, for many curves at once."""

import numpy as np

from ..arrays import Bools, Floats, Ints, group_starts, ranges


def precision_table(hit: Bools, counted: Ints, ships: Ints, recall_points: np.ndarray) -> Floats:
    """The best precision at or past each recall, as [group, curve, recall point].

    `hit` and `counted` (detections so far) are [group, curve, step]. The curves of a group have the same
    number of `ships`.
    """
    hits = hit.sum(axis=2)
    starts = group_starts(hits.ravel() + 1).reshape(hits.shape)
    # The curves lie end to end, each closed by a 0 that stands for any recall it does not reach.
    found = ranges(np.ones(hits.size, np.int64), hits.ravel())
    precision = np.zeros(len(found) + hits.size)
    precision[ranges(starts.ravel(), hits.ravel())] = found / counted[hit]
    needed = [np.searchsorted(np.arange(1, count + 1) / count, recall_points) for count in ships.tolist()]
    reached = starts[:, :, None] + np.minimum(np.stack(needed)[:, None], hits[:, :, None])
    best = np.maximum.reduceat(precision, reached.ravel()).reshape(reached.shape)
    return np.maximum.accumulate(best[:, :, ::-1], axis=2)[:, :, ::-1]
