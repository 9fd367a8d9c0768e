"""The layers that backbone, neck and head share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval

SLOPE = 0.1


class ConvNorm(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs, momentum=0.03)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.conv(x))

    def folded(self) -> nn.Conv2d:
        return fuse_conv_bn_eval(self.conv, self.norm)


def activation() -> nn.Module:
    return nn.LeakyReLU(SLOPE, inplace=True)


def cbl(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Sequential:
    """The paper's CBL: convolution, batch norm, leaky ReLU."""
    return nn.Sequential(ConvNorm(inputs, outputs, kernel, stride), activation())


class ExactConv(nn.Conv2d):
    """Stays in fp32 under autocast: bf16 would round a large ship's edges by half a pixel."""

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            return super().forward(x.float())


class SpaceToDepth(nn.Module):
    """Moves each square of pixels into the channels, so that resolution falls and no value is dropped."""

    def __init__(self, factor: int) -> None:
        super().__init__()
        self.factor = factor

    def forward(self, x: Tensor) -> Tensor:
        # Unlike pixel_unshuffle, this order of channels copies whole runs of channels-last memory.
        batch, channels, height, width = x.shape
        rows, columns = height // self.factor, width // self.factor
        squares = x.permute(0, 2, 3, 1).reshape(batch, rows, self.factor, columns, self.factor * channels)
        return (
            squares.transpose(2, 3)
            .reshape(batch, rows, columns, self.factor**2 * channels)
            .permute(0, 3, 1, 2)
        )


class LosslessStride(nn.Sequential):
    """Space-to-depth and a 1×1 convolution in training; one strided convolution once folded."""

    def __init__(self, inputs: int, outputs: int, factor: int) -> None:
        super().__init__(SpaceToDepth(factor), cbl(inputs * factor**2, outputs))
        self.inputs, self.outputs, self.factor = inputs, outputs, factor

    def folded(self) -> nn.Sequential:
        [point] = (layer.folded() for layer in self.modules() if isinstance(layer, ConvNorm))
        strided = nn.Conv2d(self.inputs, self.outputs, self.factor, self.factor, device="meta")
        by_position = point.weight.reshape(self.outputs, self.factor, self.factor, self.inputs)
        strided.weight, strided.bias = nn.Parameter(by_position.permute(0, 3, 1, 2)), point.bias
        return nn.Sequential(strided, activation())


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        narrow = max(width // 2, 1)
        self.branch = nn.Sequential(cbl(width, narrow), cbl(narrow, width, 3))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.branch(x)


class PyramidPooling(nn.Module):
    """SPP with windows of 5, 9 and 13, each as a further window of 5 over the one before."""

    def __init__(self, width: int) -> None:
        super().__init__()
        narrow = max(width // 2, 1)
        self.reduce = cbl(width, narrow)
        self.merge = cbl(4 * narrow, width)

    def forward(self, x: Tensor) -> Tensor:
        pooled = [self.reduce(x)]
        for _ in range(3):
            pooled.append(F.max_pool2d(pooled[-1], 5, 1, 2))
        return self.merge(torch.cat(pooled, 1))


class RepConv(nn.Module):
    """A 3×3 and a 1×1 branch in training; one 3×3 convolution once folded."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.wide = ConvNorm(width, width, 3)
        self.point = ConvNorm(width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.wide(x) + self.point(x)

    @torch.no_grad()
    def folded(self) -> nn.Conv2d:
        wide, point = self.wide.folded(), self.point.folded()
        assert wide.bias is not None and point.bias is not None
        wide.weight += F.pad(point.weight, (1, 1, 1, 1))
        wide.bias += point.bias
        return wide


def fold(module: nn.Module) -> None:
    """Replaces each block within that can be folded by the plain convolution that it equals in eval mode."""
    for name, child in module.named_children():
        if isinstance(child, ConvNorm | RepConv | LosslessStride):
            setattr(module, name, child.folded())
        else:
            fold(child)
