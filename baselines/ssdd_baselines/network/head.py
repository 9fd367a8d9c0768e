"""YOLOX's decoupled head, and the boxes that its outputs stand for."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..config import STRIDES
from .blocks import ExactConv, cbl

PRIOR = 0.01  # the score that every cell starts with
MAX_LOG_SIZE = 6.0  # keeps exp() finite while the weights are still random


class Head(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()

        def branch(biases: list[float]) -> nn.Sequential:
            last = ExactConv(width, len(biases), 1)
            last.bias = nn.Parameter(torch.tensor(biases))
            nn.init.normal_(last.weight, std=0.01)
            return nn.Sequential(*(cbl(width, width, 3) for _ in range(depth)), last)

        self.box = branch([0.0, 0.0, 1.0, 1.0, math.log(PRIOR / (1 - PRIOR))])
        self.ship = branch([0.0])

    def forward(self, x: Tensor) -> Tensor:
        """For each cell: centre offset, log size, objectness and class."""
        return torch.cat([self.box(x), self.ship(x)], 1).flatten(2).transpose(1, 2)


class Cells(NamedTuple):
    """The head's cells, level by level and row by row."""

    centre: Tensor  # [cells, 2]
    stride: Tensor  # [cells, 1]

    @classmethod
    def covering(cls, height: int, width: int, device: torch.device) -> Cells:
        centres, strides = [], []
        for stride in STRIDES:
            ys, xs = (
                (torch.arange(side // stride, device=device) + 0.5) * stride for side in (height, width)
            )
            centres.append(torch.stack(torch.meshgrid(xs, ys, indexing="xy"), -1).flatten(0, 1))
            strides.append(torch.full_like(centres[-1][:, :1], stride))
        return cls(torch.cat(centres), torch.cat(strides))

    def take(self, index: Tensor) -> Cells:
        return Cells(self.centre[index], self.stride[index])

    def decode(self, outputs: Tensor) -> Tensor:
        """Boxes as x1, y1, x2, y2."""
        centre = self.centre + outputs[..., :2] * self.stride
        half = outputs[..., 2:4].clamp(max=MAX_LOG_SIZE).exp() * self.stride / 2
        return torch.cat([centre - half, centre + half], -1)

    def encode(self, boxes: Tensor) -> Tensor:
        low, high = boxes[..., :2], boxes[..., 2:]
        return torch.cat(
            [((low + high) / 2 - self.centre) / self.stride, ((high - low) / self.stride).log()], -1
        )


def scores(outputs: Tensor) -> Tensor:
    return outputs[..., 4].sigmoid() * outputs[..., 5].sigmoid()
