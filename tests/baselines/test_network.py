import itertools

import pytest
import torch
from msgspec.structs import replace
from torch import nn
from torch.nn import functional as F

from ssdd_baselines.config import SIZES
from ssdd_baselines.network import Network
from ssdd_baselines.network.blocks import PyramidPooling, RepConv, SpaceToDepth
from ssdd_baselines.network.head import Cells
from ssdd_baselines.training.images import load_training_images
from ssdd_baselines.training.trainer import Trainer
from tests.baselines.tiny import CPU, tiny


def as_if_trained(module):
    """New batch norms do nothing, and would fold correctly by accident."""
    torch.manual_seed(0)
    for norm in module.modules():
        if isinstance(norm, nn.BatchNorm2d):
            for tensor in (norm.weight.data, norm.bias.data, norm.running_mean, norm.running_var):
                tensor.uniform_(0.5, 1.5)
    return module.eval()


@pytest.mark.parametrize("factor", [2, 4])
def test_space_to_depth_loses_nothing(factor):
    image = torch.arange(2 * 3 * 8 * 12.0).reshape(2, 3, 8, 12)
    deep = SpaceToDepth(factor)(image)
    assert deep.shape == (2, 3 * factor**2, 8 // factor, 12 // factor)
    restored = torch.empty_like(image)
    for part, (y, x) in zip(deep.split(3, 1), itertools.product(range(factor), repeat=2), strict=True):
        restored[..., y::factor, x::factor] = part
    assert torch.equal(restored, image)


def test_the_s2d_switch_removes_every_stride():
    def strided(s2d):
        layers = Network(tiny(s2d=s2d, look_widths=())).modules()
        return sum(isinstance(layer, nn.Conv2d) and layer.stride != (1, 1) for layer in layers)

    assert (strided(True), strided(False)) == (0, 4)


def test_a_folded_repconv_is_one_convolution_with_the_same_output():
    block, x = as_if_trained(RepConv(6)), torch.randn(2, 6, 9, 7)
    folded = block.folded()
    assert type(folded) is nn.Conv2d
    torch.testing.assert_close(folded(x), block(x))


@pytest.mark.parametrize(("s2d", "scale_attention"), [(False, False), (True, False), (True, True)])
def test_a_folded_network_equals_the_unfolded(s2d, scale_attention):
    network = as_if_trained(Network(tiny(s2d=s2d, scale_attention=scale_attention)))
    images = torch.randint(256, (2, 64, 96), dtype=torch.uint8)
    folded = network.folded()
    assert not any(isinstance(layer, nn.BatchNorm2d | RepConv) for layer in folded.modules())
    assert network(images).shape == (2, 8 * 12 + 4 * 6 + 2 * 3, 6)
    torch.testing.assert_close(folded(images), network(images))


def test_pyramid_pooling_has_windows_of_5_9_and_13():
    block, x = PyramidPooling(4).eval(), torch.randn(1, 4, 20, 20)
    pooled = [F.max_pool2d(block.reduce(x), side, 1, side // 2) for side in (1, 5, 9, 13)]
    torch.testing.assert_close(block(x), block.merge(torch.cat(pooled, 1)))


def test_cells_decode_what_they_encode():
    cells = Cells.covering(32, 64, CPU)
    assert cells.centre[[0, 1, 8, 32, 41]].tolist() == [[4, 4], [12, 4], [4, 12], [8, 8], [48, 16]]
    boxes = torch.tensor([3.0, 5, 25, 34]).expand(len(cells.centre), 4)
    torch.testing.assert_close(cells.decode(cells.encode(boxes)), boxes)


def test_the_paper_size_takes_a_training_step(demo):
    trainer = Trainer(load_training_images(demo), replace(SIZES["paper"], batch=1, canvas=128), CPU)
    weights = dict(trainer.network.named_parameters())
    assert [len(stage) - 1 for stage in trainer.network.backbone.stages] == [1, 2, 8, 8, 4 + 1]  # and SPP
    ends = ["backbone.stem.0.conv.weight", "heads.0.box.2.weight"]
    before = [weights[name].clone() for name in ends]
    assert trainer.step(progress=0)["box"] > 0
    for name, former in zip(ends, before, strict=True):
        assert weights[name].isfinite().all()
        assert not torch.equal(weights[name], former)
