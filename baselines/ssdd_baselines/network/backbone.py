"""DarkNet, with space-to-depth in place of its strides."""

from torch import Tensor, nn

from ..config import STRIDES, Config
from .blocks import LosslessStride, PyramidPooling, Residual, SpaceToDepth, cbl


def downsample(inputs: int, outputs: int, factor: int, s2d: bool) -> nn.Module:
    if not s2d:
        return cbl(inputs, outputs, 2 * factor - 1, factor)
    if inputs == 1:  # on raw pixels a 1×1 convolution would see too little to tell an edge from speckle
        return nn.Sequential(SpaceToDepth(factor), cbl(factor**2, outputs, 3))
    return LosslessStride(inputs, outputs, factor)


class Backbone(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.stem = cbl(1, config.stem, 3) if config.stem else nn.Identity()
        inputs, factor = config.stem or 1, STRIDES[-1] >> (len(config.widths) - 1)
        stages = []
        for width, depth in zip(config.widths, config.depths, strict=True):
            residuals = [Residual(width) for _ in range(depth)]
            stages.append(nn.Sequential(downsample(inputs, width, factor, config.s2d), *residuals))
            inputs, factor = width, 2
        stages[-1].append(PyramidPooling(inputs))
        self.stages = nn.ModuleList(stages)

    def forward(self, images: Tensor) -> list[Tensor]:
        """B2 to B5, at strides 4 to 32."""
        features = [self.stem(images)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[-4:]
