"""SimOTA: which cells answer for which ship. The whole batch is assigned at once."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..boxes import TINY, iou, scale_iou
from ..config import STRIDES, Config
from ..network.head import Cells, scores

BEST = 10  # a ship gets as many cells as its best few IoUs add up to
IOU_COST = 3.0
REACH = 12  # in strides; a level cannot see both ends of a longer ship
ALARM_SCORE, ALARM_IOU = 0.2, 0.1  # a false alarm scores more, and overlaps every ship less


class Positives(NamedTuple):
    ship: Tensor
    cell: Tensor


def nearby_cells(boxes: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """The 3×3 cells around each ship's centre on every level, and which of them are on the canvas."""
    steps = torch.arange(-1, 2, device=boxes.device)
    around, centres = torch.cartesian_prod(steps, steps), (boxes[:, None, :2] + boxes[:, None, 2:]) / 2
    cells, inside, first = [], [], 0
    for stride in STRIDES:
        across = side // stride
        column_row = (centres / stride).long() + around
        inside.append(((column_row >= 0) & (column_row < across)).all(-1))
        column_row = column_row.clamp(0, across - 1)
        cells.append(first + column_row[..., 1] * across + column_row[..., 0])
        first += across**2
    return torch.cat(cells, 1), torch.cat(inside, 1)


@torch.no_grad()
def assign(outputs: Tensor, cells: Cells, canvas_of_ship: Tensor, boxes: Tensor, config: Config) -> Positives:
    """Each ship's cheapest cells, as many as its quota."""
    nearby, inside = nearby_cells(boxes, config.canvas)
    stride, length = cells.stride[nearby, 0], (boxes[:, 2:] - boxes[:, :2]).amax(1, keepdim=True)
    allowed = inside & ((length < REACH * stride) | (stride == STRIDES[-1]))
    candidates = outputs[canvas_of_ship[:, None], nearby]
    pair = cells.take(nearby).decode(candidates), boxes[:, None]
    overlap = scale_iou(*pair, config.k1, config.k2) if config.scale_iou_in_assignment else iou(*pair)
    cost = -(scores(candidates) + TINY).log() / 2 - IOU_COST * (overlap + TINY).log()
    cost = cost.masked_fill(~allowed, torch.inf)

    quota = (overlap * allowed).topk(BEST).values.sum(1, keepdim=True).floor().clamp(min=1)
    ship, slot = torch.where((cost.argsort(1).argsort(1) < quota) & allowed)
    cell, cost = nearby[ship, slot], cost[ship, slot]

    # A cell that several ships want goes to the one for which it is cheapest.
    flat_cell = canvas_of_ship[ship] * outputs.shape[1] + cell
    least = cost.new_full((outputs.shape[0] * outputs.shape[1],), torch.inf).scatter_reduce(
        0, flat_cell, cost, "amin"
    )
    won = cost == least[flat_cell]
    return Positives(ship[won], cell[won])


@torch.no_grad()
def worst_false_alarms(outputs: Tensor, cells: Cells, canvas_of_ship: Tensor, boxes: Tensor) -> Tensor:
    """The centre of each canvas's best-scoring box that is on no ship, or NaN."""
    confidence = scores(outputs)
    canvas, cell = torch.where(confidence > ALARM_SCORE)
    overlap = iou(cells.take(cell).decode(outputs[canvas, cell])[:, None], boxes)
    on_ship = ((overlap > ALARM_IOU) & (canvas[:, None] == canvas_of_ship)).any(1)
    confidence[canvas[on_ship], cell[on_ship]] = 0
    worst, cell = confidence.max(1)
    return torch.where(worst[:, None] > ALARM_SCORE, cells.centre[cell], torch.nan)
