"""The detector's network: backbone, neck and head, and the second look."""

import copy

import torch
from torch import Tensor, nn

from ..config import STRIDES, Config
from .backbone import Backbone
from .blocks import fold
from .head import Head
from .neck import FeaturePyramid, ScaleAttention
from .second_look import SecondLook


class Network(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.backbone = Backbone(config)
        neck = ScaleAttention if config.scale_attention else FeaturePyramid
        self.neck = neck(config.widths[-4:], config.neck_width)
        self.heads = nn.ModuleList(Head(config.neck_width, config.head_depth) for _ in STRIDES)
        self.second_look = SecondLook(config.look_widths) if config.look_widths else None

    def forward(self, images: Tensor) -> Tensor:
        """The first stage: from grey bytes [batch, height, width] to [batch, cells, 6].

        32 must divide both sides.
        """
        levels = self.neck(self.backbone((images / 64 - 0.5)[..., None].permute(0, 3, 1, 2)))
        return torch.cat([head(level) for head, level in zip(self.heads, levels, strict=True)], 1).float()

    def on(self, device: torch.device) -> Network:
        return self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def folded(self) -> Network:
        """A copy for inference alone."""
        network = copy.deepcopy(self).eval()
        fold(network)
        return network.requires_grad_(False)
