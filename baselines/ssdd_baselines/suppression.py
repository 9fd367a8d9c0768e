"""From many overlapping candidates to one box for each ship."""

import torch
from torch import Tensor

from .config import Config
from .overlap import iou, scale_iou


def suppress(views: list[tuple[Tensor, Tensor]], config: Config, most: int) -> tuple[Tensor, Tensor]:
    """Greedy NMS with box voting, over each view's boxes and scores.

    A kept box scores the mean of its best score in each view, so what one view alone sees ranks low.
    """
    boxes, scores = (torch.cat(part).cpu() for part in zip(*views, strict=True))
    seen_by = torch.block_diag(*(torch.ones(1, len(each)) for _, each in views))
    left = scores.clone()
    kept, kept_scores = torch.empty(most, 4), torch.empty(most)
    count = 0
    while count < most and left.any():
        best = left.argmax()
        pair = boxes[best], boxes
        overlap = scale_iou(*pair, config.k1, config.k2) if config.scale_iou_in_nms else iou(*pair)
        overlap[best] = 1
        claimed = left * (overlap >= config.nms_iou)
        left -= claimed
        kept_scores[count] = (seen_by * claimed).amax(1).mean()
        kept[count] = (
            boxes[best] if config.vote_iou is None else voted(overlap, boxes, scores, config.vote_iou)
        )
        count += 1
    return kept[:count], kept_scores[:count]


def voted(overlap: Tensor, boxes: Tensor, scores: Tensor, least: float) -> Tensor:
    """The weighted mean of the boxes whose `overlap` with a kept box, or with each of several, is enough."""
    votes = scores**2 * (overlap >= least)
    return votes @ boxes / votes.sum(-1, keepdim=True)
