"""From the first stage's boxes, through the second look, to exact boxes, rotated boxes and masks.

All of it is tensor arithmetic without branches, so that the ONNX file is made from this same code.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from .boxes import TINY, iou
from .network.second_look import SIDE, SecondLook, crop_windows, sample_positions

SECOND_SHARE = 0.8  # of a box's edges; the rest is the first stage's
MASK_BIAS = 0.25  # in logits: for IoU, a doubtful pixel is better in than out
SAME_SHIP = 0.85  # IoU: the second look can draw two boxes onto one ship
SHARPNESS = 1.5  # a doubtful fringe would make a rectangle too large


class Shapes(NamedTuple):
    boxes: Tensor  # [ships, 4]: x1, y1, x2, y2
    corners: Tensor  # [ships, 4, 2]
    masks: Tensor  # [ships, SIDE, SIDE]: logits, across each ship's window
    centre: Tensor  # [ships, 2], of the window
    half_size: Tensor  # [ships, 2]: half its width and height
    scores: Tensor  # [ships, 3]: of the box, the rotated box and the mask, each times its predicted IoU


def look_again(network: SecondLook, image: Tensor, boxes: Tensor, scores: Tensor, offset: Tensor) -> Shapes:
    """`image` is grey levels as floats. The shapes come back moved by the labels' `offset`."""
    centre, half_size = crop_windows(boxes)
    upright = torch.eye(2, device=image.device).expand(boxes.shape[0], 2, 2)
    look = network(_crops(image, centre, half_size), half_size, upright)
    centre = centre + offset
    first, second = boxes + offset.repeat(2), centre.repeat(1, 2) + look.box() * half_size.repeat(1, 2)
    low, high = ((1 - SECOND_SHARE) * first + SECOND_SHARE * second).chunk(2, 1)
    return Shapes(
        torch.cat([low, torch.maximum(low, high)], 1),  # on clutter, two edges may cross
        centre[:, None] + fit_rectangles(look.fills[:, 0], half_size),
        look.fills[:, 1] + MASK_BIAS,
        centre,
        half_size,
        scores[:, None] * look.quality.sigmoid(),
    )


def final_boxes(shapes: Shapes, whole_pixels: bool) -> tuple[Tensor, Tensor]:
    """The final boxes of all an image's shapes, and which of them are no copy of a better one."""
    boxes, scores = shapes.boxes, shapes.scores[:, 0]
    outdone = (iou(boxes[:, None], boxes) > SAME_SHIP) & (scores > scores[:, None])
    return boxes.round() if whole_pixels else boxes, outdone.sum(1) == 0


def _crops(image: Tensor, centre: Tensor, half_size: Tensor) -> Tensor:
    points = centre[..., None] + half_size[..., None] * sample_positions(SIDE, image.device)
    xs, ys = points[:, 0, None, :] / image.shape[1], points[:, 1, :, None] / image.shape[0]
    grid = torch.stack(torch.broadcast_tensors(xs, ys), -1).flatten(0, 1) * 2 - 1
    return F.grid_sample(image[None, None], grid[None], align_corners=False).reshape(-1, SIDE, SIDE)


def fit_rectangles(fills: Tensor, half_size: Tensor) -> Tensor:
    """The corners, from its window's centre, of the rectangle that has each fill's centre and moments."""
    weights = (SHARPNESS * fills).sigmoid() + TINY
    weights = weights / weights.sum((1, 2), keepdim=True)
    across = sample_positions(SIDE, fills.device)
    xs, ys = half_size[:, 0, None, None] * across, half_size[:, 1, None, None] * across[:, None]

    def mean(values: Tensor) -> Tensor:
        return (weights * values).sum((1, 2), keepdim=True)

    x, y = mean(xs), mean(ys)
    xx, yy, xy = mean((xs - x) ** 2), mean((ys - y) ** 2), mean((xs - x) * (ys - y))
    gap = ((xx - yy) ** 2 + 4 * xy**2 + TINY).sqrt()
    angle = torch.atan2(2 * xy, xx - yy + TINY) / 2
    # An even spread over a length has a variance of a third of the half-length squared.
    long, short = ((1.5 * (xx + yy + sign * gap)).clamp(min=0.25).sqrt() for sign in (1, -1))
    along, aside = (
        long * fills.new_tensor([[1], [1], [-1], [-1]]),
        short * fills.new_tensor([[-1], [1], [1], [-1]]),
    )
    cos, sin = angle.cos(), angle.sin()
    return torch.cat([x + along * cos - aside * sin, y + along * sin + aside * cos], -1)


def paste_masks(masks: Tensor, centre: Tensor, half_size: Tensor, columns: Tensor, rows: Tensor) -> Tensor:
    """Whether each ship covers the image's pixels in those columns and rows: [ships, rows, columns]."""

    def bilinear(pixels: Tensor, axis: int) -> Tensor:
        position = (pixels + 0.5 - centre[:, axis, None]) / half_size[:, axis, None]
        samples_away = (position[..., None] - sample_positions(SIDE, masks.device)).abs() * (SIDE / 2)
        return (1 - samples_away).clamp(min=0)

    return bilinear(rows, 1) @ masks @ bilinear(columns, 0).transpose(1, 2) > 0
