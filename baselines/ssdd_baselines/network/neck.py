"""Two ways from the backbone's B2…B5 to the head's C3…C5."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .blocks import ConvNorm, RepConv, Residual, activation, cbl


def resize(x: Tensor, like: Tensor) -> Tensor:
    if x.shape[-1] > like.shape[-1]:
        return F.avg_pool2d(x, x.shape[-1] // like.shape[-1])
    if x.shape[-1] < like.shape[-1]:
        return F.interpolate(x, like.shape[-2:], mode="bilinear")
    return x


class Injection(nn.Module):
    """Gates one level by the global feature, and adds the global feature to it."""

    def __init__(self, inputs: int, global_width: int, width: int) -> None:
        super().__init__()
        self.local = ConvNorm(inputs, width)
        self.gate = ConvNorm(global_width, width)
        self.shift = ConvNorm(global_width, width)
        self.blend = nn.Sequential(RepConv(width), activation())

    def forward(self, local: Tensor, fused: Tensor) -> Tensor:
        gate, shift = resize(self.gate(fused).sigmoid(), local), resize(self.shift(fused), local)
        return self.blend(torch.addcmul(shift, self.local(local), gate))


class ScaleAttention(nn.Module):
    """The paper's neck: all levels are fused at B4's size, and the result is handed to each."""

    def __init__(self, inputs: Sequence[int], width: int) -> None:
        super().__init__()
        self.fuse = nn.Sequential(cbl(sum(inputs), 2 * width), Residual(2 * width))
        self.injections = nn.ModuleList(Injection(level, 2 * width, width) for level in inputs[1:])

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        fused = self.fuse(torch.cat([resize(level, levels[2]) for level in levels], 1))
        return [inject(level, fused) for inject, level in zip(self.injections, levels[1:], strict=True)]


class FeaturePyramid(nn.Module):
    """The top-down FPN that YOLOX puts on DarkNet-53."""

    def __init__(self, inputs: Sequence[int], width: int) -> None:
        super().__init__()
        joined = (inputs[3], inputs[2] + width, inputs[1] + width)
        self.merges = nn.ModuleList(nn.Sequential(cbl(each, width), cbl(width, width, 3)) for each in joined)

    def forward(self, levels: list[Tensor]) -> list[Tensor]:
        outputs = [self.merges[0](levels[3])]
        for merge, level in zip(self.merges[1:], (levels[2], levels[1]), strict=True):
            outputs.insert(0, merge(torch.cat([level, F.interpolate(outputs[0], scale_factor=2.0)], 1)))
        return outputs
