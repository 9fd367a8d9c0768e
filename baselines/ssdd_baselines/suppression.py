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
    left, votes = scores.clone(), scores**2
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
        if config.vote_iou is None:
            kept[count] = boxes[best]
        else:
            voters = votes * (overlap >= config.vote_iou)
            kept[count] = voters @ boxes / voters.sum()
        count += 1
    return kept[:count], kept_scores[:count]
