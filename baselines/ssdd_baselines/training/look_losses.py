"""The second look's loss. A shape for which a ship has no label adds nothing."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from ..boxes import TINY, iou
from ..network.second_look import SIDE, LookOutputs, sample_positions
from ..shapes import fit_rectangles
from .crops import Crops

SOFTNESS = 1.5  # samples over which a rotated box's fill falls from 1 to 0


def draw_quadrilaterals(corners: Tensor) -> Tensor:
    """Convex quadrilaterals [ships, 4, 2], drawn on their crops with soft edges."""
    along = corners.roll(-1, 1) - corners
    inward = torch.stack([-along[..., 1], along[..., 0]], -1)
    inward = inward * (inward * (corners.mean(1, keepdim=True) - corners)).sum(-1, keepdim=True).sign()
    length = inward.norm(dim=-1, keepdim=True)
    inward = inward / length.clamp(min=TINY)
    # A triangle has a side of no length, which bounds nothing.
    start = (inward * corners).sum(-1) - (length[..., 0] < TINY).float()
    across = sample_positions(SIDE, corners.device)
    columns, rows = inward[..., :1] * across - start[..., None], inward[..., 1:] * across
    depth = (columns[:, :, None] + rows[..., None]).amin(1)
    return (0.5 + depth * (SIDE / 2 / SOFTNESS)).clamp(0, 1)


def look_losses(look: LookOutputs, crops: Crops) -> dict[str, Tensor]:
    """A false alarm has no shapes to learn. It teaches only that all three IoUs are 0."""
    is_ship = ~crops.boxes[:, 0].isnan()
    parts = _ship_losses(
        LookOutputs(*(part[is_ship] for part in look)), Crops(*(part[is_ship] for part in crops))
    )
    alarms = look.quality[~is_ship]
    parts["quality"] += 2 * cross_entropy(alarms, torch.zeros_like(alarms), reduction="sum") / is_ship.sum()
    return parts


def _ship_losses(look: LookOutputs, crops: Crops) -> dict[str, Tensor]:
    target = torch.stack([draw_quadrilaterals(crops.corners), crops.masks], 1)
    labelled = ~target[..., 0, 0].isnan()
    target = target.nan_to_num()
    area = target.sum((2, 3))
    fills = cross_entropy(look.fills, target, reduction="none").sum((2, 3)) / (area + SIDE)
    fills = (2 * (fills + 1 - _fill_iou(look.fills.sigmoid(), target)) * labelled).mean(0)

    bins = look.edges.shape[-1]
    nearness = 1 - (sample_positions(bins, area.device) - crops.boxes[..., None]).abs() * bins / 2
    edges = -(nearness.clamp(min=0) * look.edges.log_softmax(-1)).sum(-1).mean()
    box_iou = iou(look.box(), crops.boxes)

    # The rectangle that is made of the fill is what gets scored, so it has a loss of its own.
    corners = fit_rectangles(look.fills[:, 0], crops.half_size) / crops.half_size[:, None]
    rectangle = draw_quadrilaterals(corners)
    shared = torch.minimum(rectangle, target[:, 0]).sum((1, 2))
    rotated_iou = shared / torch.maximum(rectangle, target[:, 0]).sum((1, 2)).clamp(min=TINY)
    mask_iou = _fill_iou((look.fills[:, 1:] > 0).float(), target[:, 1:].round())[:, 0]
    reached = torch.stack([box_iou, rotated_iou, mask_iou], 1).detach()
    quality = cross_entropy(look.quality, reached, reduction="none")
    return {
        "edges": edges / 2 + 4 * (1 - box_iou).mean(),
        "rotated_box": fills[0] / 2 + 6 * ((1 - rotated_iou) * labelled[:, 0]).mean(),
        "mask": fills[1],
        "quality": 2 * (quality[:, 0] + (quality[:, 1:] * labelled).sum(1)).mean(),
    }


def _fill_iou(a: Tensor, b: Tensor) -> Tensor:
    shared = (a * b).sum((2, 3))
    return shared / ((a + b).sum((2, 3)) - shared).clamp(min=TINY)
