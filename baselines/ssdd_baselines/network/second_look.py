"""A small U-Net that looks again at a crop around each box, for the ship's exact edges and shapes."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .blocks import ExactConv, Residual, SpaceToDepth, cbl

SIDE = 64  # of a crop, in samples
CONTEXT, MARGIN = 1.4, 6.0  # a crop's window is this many times its box, and this many pixels more
SQUARE = 2  # the network works on squares of this many samples
CROP_FEATURES = 6  # told to the network beside the pixels: the crop's two scales, and its orientation


class LookOutputs(NamedTuple):
    """What the network sees in each crop. Positions run from −1 to 1 across the crop."""

    edges: Tensor  # [ships, 4, SIDE / FOLD]: logits for the position of x1, y1, x2 and y2
    fills: Tensor  # [ships, 2, SIDE, SIDE]: logits for lying in the rotated box, and in the mask
    quality: Tensor  # [ships, 3]: logits for the IoU of the box, the rotated box and the mask

    def box(self) -> Tensor:
        return (self.edges.softmax(-1) * sample_positions(self.edges.shape[-1], self.edges.device)).sum(-1)


def sample_positions(count: int, device: torch.device) -> Tensor:
    """The centres of `count` samples across a crop."""
    return (torch.arange(count, device=device) + 0.5) * (2 / count) - 1


def crop_windows(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """The centre of each box's crop, and half its width and height."""
    low, high = boxes[:, :2], boxes[:, 2:]
    return (low + high) / 2, (CONTEXT * (high - low) + MARGIN) / 2


class SecondLook(nn.Module):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.squares = SpaceToDepth(SQUARE)
        self.stem = cbl(SQUARE**2 + 2 + CROP_FEATURES, widths[0], 3)
        steps = list(pairwise(widths))
        self.down = nn.ModuleList(
            nn.Sequential(cbl(fine, coarse, 3, 2), Residual(coarse)) for fine, coarse in steps
        )
        self.narrow = nn.ModuleList(cbl(coarse, fine) for fine, coarse in steps)
        self.up = nn.ModuleList(cbl(fine, fine, 3) for fine, _ in steps)
        self.maps = ExactConv(widths[0], 4 + 2 * SQUARE**2, 1)
        self.quality = nn.Sequential(
            cbl(widths[-1], widths[-1]), nn.AdaptiveAvgPool2d(1), ExactConv(widths[-1], 3, 1)
        )

    def forward(self, crops: Tensor, half_size: Tensor, orientation: Tensor) -> LookOutputs:
        """From grey levels [ships, SIDE, SIDE], half each window's size in pixels, and its 2×2 orientation.

        Labels and sidelobes differ in a mirror. Knowing the orientation, the network can learn from
        mirrored and rotated ships, and still predict an upright one as the labels have it.
        """
        x = self.squares(crops[:, None] / 64 - 1)
        across = sample_positions(SIDE // SQUARE, crops.device)
        features = torch.cat([half_size.log() - 3, orientation.flatten(1)], 1)[..., None, None]
        planes = [
            plane.expand(x.shape[0], -1, *x.shape[2:])
            for plane in (features, across[None, None, None], across[None, None, :, None])
        ]
        levels = [self.stem(torch.cat([x, *planes], 1).contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            levels.append(down(levels[-1]))
        x = levels.pop()
        quality = self.quality(x).flatten(1)
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            x = up(levels.pop() + F.interpolate(narrow(x), scale_factor=2.0))
        maps = self.maps(x)
        columns, rows = maps[:, :2].mean(2), maps[:, 2:4].mean(3)
        edges = 4 * torch.stack([columns[:, 0], rows[:, 0], columns[:, 1], rows[:, 1]], 1)
        return LookOutputs(edges, F.pixel_shuffle(maps[:, 4:], SQUARE), quality)
