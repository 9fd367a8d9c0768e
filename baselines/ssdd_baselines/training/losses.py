"""YOLOX's loss, with the paper's Scale IoU and small-ship gain."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from ..boxes import TINY, area, iou, scale_iou
from ..config import Config
from ..network.head import Cells
from .assignment import assign

BOX_WEIGHT = 5.0  # YOLOX's, for losses summed over the positive cells
SMALL = 32**2  # the paper's ω, in pixels
LEAST_SHARE = 0.05  # bounds τ, and so the gain


def box_losses(predicted: Tensor, target: Tensor, config: Config) -> Tensor:
    if config.scale_iou:
        return 1 - scale_iou(predicted, target, config.k1, config.k2)
    return 1 - iou(predicted, target) ** 2


@torch.no_grad()
def gains(losses: Tensor, areas: Tensor, config: Config) -> Tensor:
    """The paper's f(t), for each box loss and the area of its ship."""
    if config.gain == "off":
        return torch.ones_like(losses)
    small, t = areas < SMALL, areas / config.canvas**2
    share = (losses[small].sum() / losses.sum().clamp(min=TINY)).clamp(LEAST_SHARE, 1)
    lift = t.arccos() / (torch.pi * share)
    return torch.where(small, lift if config.gain == "printed" else (2 - t) * lift.clamp(min=1), 2 - t)


def losses(
    outputs: Tensor, cells: Cells, canvas_of_ship: Tensor, boxes: Tensor, config: Config
) -> dict[str, Tensor]:
    """The parts of a batch's loss, weighted, so that their sum is what training lowers."""
    ship, cell = assign(outputs, cells, canvas_of_ship, boxes, config)
    chosen, target, own_cells = outputs[canvas_of_ship[ship], cell], boxes[ship], cells.take(cell)
    predicted = own_cells.decode(chosen)
    positive = torch.zeros_like(outputs[..., 4])
    positive[canvas_of_ship[ship], cell] = 1
    box = box_losses(predicted, target, config)
    sums = {
        "box": BOX_WEIGHT * (gains(box, area(target), config) * box).sum(),
        "l1": config.l1 * (chosen[:, :4] - own_cells.encode(target)).abs().sum(),
        "objectness": cross_entropy(outputs[..., 4], positive, reduction="sum"),
        "class": cross_entropy(chosen[:, 5], iou(predicted.detach(), target), reduction="sum"),
    }
    return {name: total / max(len(ship), 1) for name, total in sums.items()}
