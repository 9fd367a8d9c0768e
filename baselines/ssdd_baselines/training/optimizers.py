"""The optimisers, their schedule, and the moving average of the weights."""

import copy
import math
from collections import defaultdict

import torch
from torch import Tensor, nn

from ..config import Config
from ..hardware import mixed_precision
from ..network import Network

QUINTIC = (3.4445, -4.7750, 2.0315)  # Jordan et al., "Muon", 2024
FINAL_RATE = 0.02  # of the peak
AVERAGED = 0.05  # of the steps so far: the moving average's memory


def orthogonalised(matrices: Tensor) -> Tensor:
    """Five Newton–Schulz steps, which bring each matrix's singular values near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = QUINTIC
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    with mixed_precision(x.device):
        for _ in range(5):
            gram = x @ x.mT
            x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.float()


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised. Torch's own takes no convolutions, and always works in bf16."""

    def __init__(self, weights: list[nn.Parameter], rate: float, momentum: float, decay: float) -> None:
        by_shape = defaultdict(list)
        for weight in weights:
            by_shape[weight.shape].append(weight)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": rate, "momentum": momentum, "weight_decay": decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights = [weight.permute(0, 2, 3, 1) for weight in group["params"]]  # as they lie in memory
            own_gradients = [weight.grad.permute(0, 2, 3, 1) for weight in group["params"]]
            gradients = torch.stack(own_gradients).flatten(2)
            velocity = self.state[group["params"][0]].setdefault("velocity", torch.zeros_like(gradients))
            velocity.lerp_(gradients, 1 - group["momentum"])
            updates = orthogonalised(gradients.lerp_(velocity, group["momentum"]))
            length = 0.2 * math.sqrt(max(updates.shape[1:]))  # AdamW's, so that one rate suits both
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * length)


def make_optimizers(network: nn.Module, config: Config) -> list[torch.optim.Optimizer]:
    hidden = [weight for name, weight in network.named_parameters() if name.endswith("conv.weight")]
    others = [weight for name, weight in network.named_parameters() if not name.endswith("conv.weight")]
    if config.optimizer == "sgd":
        groups: list[dict] = [{"params": hidden, "weight_decay": config.weight_decay}, {"params": others}]
        return [torch.optim.SGD(groups, config.rate, config.momentum)]
    return [
        Muon(hidden, config.rate, config.momentum, config.weight_decay),
        torch.optim.AdamW(others, config.rate, (config.momentum, 0.99), weight_decay=0, fused=True),
    ]


def learning_rate(config: Config, step: int, progress: float) -> float:
    """The paper's warm-up from a third of the rate, under YOLOX's cosine decay."""
    warmth = min(1, (1 + 2 * step / config.warmup) / 3)
    return config.rate * warmth * (FINAL_RATE + (1 - FINAL_RATE) * (1 + math.cos(math.pi * progress)) / 2)


class MovingAverage:
    """An EMA whose memory grows with the run, so that one setting suits a minute and a day."""

    def __init__(self, network: Network) -> None:
        self.network = copy.deepcopy(network).eval().requires_grad_(False)
        self._averages, self._sources = (
            [tensor for tensor in each.state_dict().values() if tensor.is_floating_point()]
            for each in (self.network, network)
        )

    def update(self, step: int) -> None:
        torch._foreach_lerp_(self._averages, self._sources, 1 / (1 + AVERAGED * step))
