"""How boxes overlap: IoU, the paper's Scale IoU, and NMS. A box is x1, y1, x2, y2, and shapes broadcast."""

import torch
from torch import Tensor

from .config import Config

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


def suppress(
    views: list[tuple[Tensor, Tensor]], config: Config, most: int, least_score: float = 0
) -> tuple[Tensor, Tensor]:
    """Greedy NMS with box voting, over each view's boxes and scores.

    A kept box scores the mean of its best score in each view, so what one view alone sees ranks low.
    """
    boxes, scores = (torch.cat(part).cpu() for part in zip(*views, strict=True))
    in_view = torch.block_diag(*(torch.ones(1, len(each)) for _, each in views))
    unclaimed = scores.clone()
    kept, kept_scores = torch.empty(most, 4), torch.empty(most)
    count = 0
    while count < most and (unclaimed > least_score).any():
        best = unclaimed.argmax()
        pair = boxes[best], boxes
        overlap = scale_iou(*pair, config.k1, config.k2) if config.scale_iou_in_nms else iou(*pair)
        overlap[best] = 1
        claimed = unclaimed * (overlap >= config.nms_iou)
        unclaimed -= claimed
        kept_scores[count] = (in_view * claimed).amax(1).mean()
        kept[count] = (
            boxes[best] if config.vote_iou is None else vote_boxes(overlap, boxes, scores, config.vote_iou)
        )
        count += 1
    [likely] = torch.where(kept_scores[:count] > least_score)
    return kept[likely], kept_scores[likely]


def vote_boxes(overlap: Tensor, boxes: Tensor, scores: Tensor, least: float) -> Tensor:
    """The weighted mean of the boxes whose `overlap` with a kept box, or with each of several, is enough."""
    votes = scores**2 * (overlap >= least)
    return votes @ boxes / votes.sum(-1, keepdim=True)
