"""Where masks of pixels change from background to ship and back, in COCO's order: down each column."""

import numpy as np

from ..arrays import Ints

WORD_BYTES = 8


def changes(stack: np.ndarray) -> Ints:
    """The pixels that differ from the one before, unsorted, as places in masks that lie end to end.

    `stack` is [mask, y, x], with one byte a pixel that is 0 for background. Before each mask is background.
    Memory is read in the order in which it lies, which is many times faster than down the columns.
    """
    _, height, width = stack.shape
    axes = np.argsort(stack.strides, kind="stable")[::-1].tolist()
    in_memory = np.ascontiguousarray(stack.transpose(axes)).view(np.uint8)
    steps = dict(zip(axes, (in_memory[0].size, in_memory.shape[2], 1), strict=True))
    line, down = in_memory.ravel(), steps[1]
    changed = _differences(line[down:], line[: len(line) - down]) + down
    mask, y, x = (changed // steps[axis] % length for axis, length in enumerate(stack.shape))
    below_top = ((mask * width + x) * height + y)[y > 0]

    # Before the top of a column comes the bottom of the column to its left.
    at_top = stack[:, 0] != 0
    at_top[:, 1:] ^= stack[:, -1, :-1] != 0
    return np.concatenate([below_top, np.flatnonzero(at_top) * height])


def _differences(a: np.ndarray, b: np.ndarray) -> Ints:
    """Where one of two lines of bytes has a 0 and the other has not. It compares a word at a time."""
    whole = len(a) - len(a) % WORD_BYTES
    a_words, b_words = a[:whole].view(np.uint64), b[:whole].view(np.uint64)
    (word,) = (a_words != b_words).nonzero()
    (byte,) = ((a_words[word].view(np.uint8) == 0) != (b_words[word].view(np.uint8) == 0)).nonzero()
    (in_rest,) = ((a[whole:] == 0) != (b[whole:] == 0)).nonzero()
    at = byte // WORD_BYTES
    return np.concatenate([(word[at] - at) * WORD_BYTES + byte, in_rest + whole])
