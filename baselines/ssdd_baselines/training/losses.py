"""YOLOX's loss, with the paper's Scale IoU and small-ship gain."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from ..config import Config
from ..network.head import Cells
from ..overlap import TINY, area, iou, scale_iou
from .assignment import assign

BOX_WEIGHT = 5.0  # YOLOX's, for losses summed over the positive cells
SMALL = 32**2  # the paper's ω, in pixels
LEAST_SHARE = 0.05  # bounds τ, and so the gain


def box_losses(predicted: Tensor, wanted: Tensor, config: Config) -> Tensor:
    if config.scale_iou:
        return 1 - scale_iou(predicted, wanted, config.k1, config.k2)
    return 1 - iou(predicted, wanted) ** 2


@torch.no_grad()
def gains(losses: Tensor, areas: Tensor, config: Config) -> Tensor:
    """The paper's f(t), for each box loss and the area of its ship."""
    if config.gain == "off":
        return torch.ones_like(losses)
    small, t = areas < SMALL, areas / config.canvas**2
    share = (losses[small].sum() / losses.sum().clamp(min=TINY)).clamp(LEAST_SHARE, 1)
    lift = t.arccos() / (torch.pi * share)
    return torch.where(small, lift if config.gain == "printed" else (2 - t) * lift.clamp(min=1), 2 - t)


def losses(outputs: Tensor, cells: Cells, image: Tensor, boxes: Tensor, config: Config) -> dict[str, Tensor]:
    """The parts of a batch's loss, weighted, so that their sum is what training lowers."""
    ship, cell = assign(outputs, cells, image, boxes, config)
    chosen, wanted, own_cells = outputs[image[ship], cell], boxes[ship], cells.take(cell)
    predicted = own_cells.decode(chosen)
    positive = torch.zeros_like(outputs[..., 4])
    positive[image[ship], cell] = 1
    box = box_losses(predicted, wanted, config)
    sums = {
        "box": BOX_WEIGHT * (gains(box, area(wanted), config) * box).sum(),
        "l1": config.l1 * (chosen[:, :4] - own_cells.encode(wanted)).abs().sum(),
        "objectness": cross_entropy(outputs[..., 4], positive, reduction="sum"),
        "class": cross_entropy(chosen[:, 5], iou(predicted.detach(), wanted), reduction="sum"),
    }
    return {name: total / max(len(ship), 1) for name, total in sums.items()}
