"""A segmentation network's output for one image, as ship pixels."""

from contextlib import suppress
from typing import Any

import numpy as np

from ...arrays import Bools
from ...errors import Refusal
from ..memory import as_array
from .colours import unclear_levels

CLASSES = 2  # background, then ship
ONE_ARRAY = "Give each image one array of height × width"


def ship_pixels(output: Any, where: str, threshold: float) -> Bools:
    """Booleans, class ids, probabilities, or the scores of both classes. `where` names it in messages."""
    values = _without_spare_axes(_numbers(output, where), where)
    if values.dtype == bool and values.ndim == 2:
        return values
    if not np.isfinite(values).all():
        raise Refusal(
            f"{where} holds NaN or an infinite number. Check the model for overflow in half precision."
        )
    if values.ndim == 3:
        return _ship_probability(values.astype(np.float32), where) > threshold
    return _cut(values, where, threshold)


def _numbers(output: Any, where: str) -> np.ndarray:
    with suppress(TypeError, ValueError):  # such as lists of unequal lengths
        values = as_array(output)
        if values.dtype.kind in "buif":
            return values
    raise Refusal(f"{where} is not an array of numbers. {ONE_ARRAY}.")


def _without_spare_axes(values: np.ndarray, where: str) -> np.ndarray:
    """As [y, x], or as [class, y, x]."""
    shape = values.shape
    while values.ndim > 2 and len(values) == 1:
        values = values[0]
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[:, :, 0]
    if values.ndim == 3 and len(values) != CLASSES and values.shape[2] == CLASSES:
        values = np.moveaxis(values, 2, 0)
    if not values.size or values.shape[:-2] not in ((), (CLASSES,)) or values.ndim < 2:
        raise Refusal(
            f"{where} has the shape {shape}. {ONE_ARRAY}: "
            "scores.argmax(0) == ship_class for a stack of classes, or masks.any(0) for a stack of ships."
        )
    return values


def _ship_probability(scores: np.ndarray, where: str) -> np.ndarray:
    background, ship = scores
    if scores.min() < 0 or scores.max() > 1:  # logits; this is their softmax, in a form that cannot overflow
        return (1 + np.tanh((ship / 2 - background / 2).astype(float))) / 2
    if np.abs(background + ship - 1).max() > 0.02:  # bfloat16 has under three digits
        raise Refusal(
            f"{where} has two channels that are neither logits nor probabilities that add up to 1. "
            "Give the ship's channel alone, or masks.any(0) if they are two ships."
        )
    return ship


def _cut(values: np.ndarray, where: str, threshold: float) -> Bools:
    low, high = float(values.min()), float(values.max())
    pixels = values > 0
    if low >= 0 and high.is_integer() and np.array_equal(pixels, values == (values.max() or 1)):
        return pixels
    if low >= 0 and high <= 1:
        return values > threshold
    if low >= 0 and not (values % 1).any():
        raise unclear_levels(where, len(np.unique(values)), int(low), int(high))
    raise Refusal(
        f"{where} has values from {low:.3g} to {high:.3g}, so they are not probabilities. "
        "If they are logits, give logits.sigmoid() or logits > 0."
    )
