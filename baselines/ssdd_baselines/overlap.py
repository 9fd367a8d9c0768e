"""IoU and the paper's Scale IoU, between x1, y1, x2, y2 boxes whose shapes broadcast."""

import torch
from torch import Tensor

TINY = 1e-6


def area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def iou(a: Tensor, b: Tensor) -> Tensor:
    sides = (torch.minimum(a[..., 2:], b[..., 2:]) - torch.maximum(a[..., :2], b[..., :2])).clamp(min=0)
    shared = sides[..., 0] * sides[..., 1]
    return shared / (area(a) + area(b) - shared).clamp(min=TINY)


def scale_iou(a: Tensor, b: Tensor, k1: float, k2: float) -> Tensor:
    """IoU to the power p = 1 − k₁·exp(−k₂·S/D), with no gradient through p."""
    with torch.no_grad():
        distance = ((a[..., :2] + a[..., 2:] - b[..., :2] - b[..., 2:]) / 2).norm(dim=-1)
        power = 1 - k1 * torch.exp(-k2 * (area(a) + area(b)).sqrt() / distance.clamp(min=TINY))
    return iou(a, b).clamp(min=TINY) ** power
