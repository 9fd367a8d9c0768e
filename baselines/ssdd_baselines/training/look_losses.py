"""The second look's loss. A shape for which a ship has no label adds nothing."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from ..network.second_look import SIDE, Look, places
from ..overlap import TINY, iou
from ..shapes import rectangles
from .crops import Crops

SOFTNESS = 1.5  # samples over which a rotated box's fill falls from 1 to 0


def filled(corners: Tensor) -> Tensor:
    """Convex quadrilaterals [ships, 4, 2], drawn on their crops with soft edges."""
    along = corners.roll(-1, 1) - corners
    inward = torch.stack([-along[..., 1], along[..., 0]], -1)
    inward = inward * (inward * (corners.mean(1, keepdim=True) - corners)).sum(-1, keepdim=True).sign()
    length = inward.norm(dim=-1, keepdim=True)
    inward = inward / length.clamp(min=TINY)
    # A triangle has a side of no length, which bounds nothing.
    start = (inward * corners).sum(-1) - (length[..., 0] < TINY).float()
    across = places(SIDE, corners.device)
    columns, rows = inward[..., :1] * across - start[..., None], inward[..., 1:] * across
    depth = (columns[:, :, None] + rows[..., None]).amin(1)
    return (0.5 + depth * (SIDE / 2 / SOFTNESS)).clamp(0, 1)


def look_losses(look: Look, crops: Crops) -> dict[str, Tensor]:
    wanted = torch.stack([filled(crops.corners), crops.masks], 1)
    known = ~wanted[..., 0, 0].isnan()
    wanted = wanted.nan_to_num()
    area = wanted.sum((2, 3))
    fills = cross_entropy(look.fills, wanted, reduction="none").sum((2, 3)) / (area + SIDE)
    fills = (2 * (fills + 1 - _fill_iou(look.fills.sigmoid(), wanted)) * known).mean(0)

    bins = look.edges.shape[-1]
    nearness = 1 - (places(bins, area.device) - crops.boxes[..., None]).abs() * bins / 2
    edges = -(nearness.clamp(min=0) * look.edges.log_softmax(-1)).sum(-1).mean()
    overlap = iou(look.box(), crops.boxes)

    # The rectangle that is made of the fill is what gets scored, so it has a loss of its own.
    rectangle = filled(rectangles(look.fills[:, 0], crops.half) / crops.half[:, None])
    rotated = torch.minimum(rectangle, wanted[:, 0]).sum((1, 2)) / torch.maximum(rectangle, wanted[:, 0]).sum(
        (1, 2)
    ).clamp(min=TINY)
    masked = _fill_iou((look.fills[:, 1:] > 0).float(), wanted[:, 1:].round())[:, 0]
    reached = torch.stack([overlap, rotated, masked], 1).detach()
    quality = cross_entropy(look.quality, reached, reduction="none")
    return {
        "edges": edges / 2 + 4 * (1 - overlap).mean(),
        "rotated_box": fills[0] / 2 + 6 * ((1 - rotated) * known[:, 0]).mean(),
        "mask": fills[1],
        "quality": 2 * (quality[:, 0] + (quality[:, 1:] * known).sum(1)).mean(),
    }


def _fill_iou(a: Tensor, b: Tensor) -> Tensor:
    shared = (a * b).sum((2, 3))
    return shared / ((a + b).sum((2, 3)) - shared).clamp(min=TINY)
