"""A network in training: one step at a time, and all the state that a resumed run needs."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from ssdd_eval import SSDDError

from ..config import Config
from ..hardware import mixed_precision
from ..network import Network
from ..network.head import Cells
from .assignment import worst_false_alarms
from .crops import Cropper, Crops
from .images import TrainingImage
from .look_losses import look_losses
from .losses import losses
from .mosaic import Mosaics
from .optimizers import MovingAverage, learning_rate, make_optimizers

MOST_GRADIENT = 35.0


class Trainer:
    def __init__(
        self, images: list[TrainingImage], config: Config, device: torch.device, start: Network | None = None
    ) -> None:
        torch.manual_seed(config.seed)
        self.config, self.device = config, device
        self.mosaics = Mosaics(images, config)
        self.cropper = Cropper(images, config)
        self.network = Network(config).on(device)
        if start:
            _take_over(self.network, start)
        self.average = MovingAverage(self.network)
        self.steps = 0
        # The two stages share no weight, so each has its own limit on the gradient.
        self._stages: dict[bool, list[Tensor]] = defaultdict(list)
        for name, weight in self.network.named_parameters():
            self._stages[_in_second_look(name)].append(weight)
        self._optimizers = make_optimizers(self.network, config)
        self._scaler = torch.amp.GradScaler(device.type, enabled=device.type == "cuda")
        self._cells = Cells.covering(config.canvas, config.canvas, device)

    def step(self, progress: float) -> dict[str, float]:
        """Returns the parts of the loss. `progress` runs from 0 to 1 over the run."""
        batch = self.mosaics.batch(self.steps, progress)
        pixels, canvas_of_ship, boxes = (torch.from_numpy(part).to(self.device) for part in batch[:3])
        with mixed_precision(self.device):
            outputs = self.network(pixels)
        parts = losses(outputs, self._cells, canvas_of_ship, boxes.float(), self.config)
        if self.network.second_look:
            if self.config.uses_proposals:
                self.cropper.proposals.refresh(self.average.network, self.steps, self.device)
            crops = Crops(*(part.to(self.device) for part in self.cropper.batch(self.steps, progress)))
            with mixed_precision(self.device):
                look = self.network.second_look(crops.pixels, crops.half_size, crops.orientation)
            parts |= look_losses(look, crops)
        total = torch.stack(list(parts.values())).sum()
        if not total.isfinite():
            raise SSDDError(f"The loss is not finite at step {self.steps}. Start again with a lower `rate`.")
        self._scaler.scale(total).backward()
        # Clipped while still scaled: if that spreads a NaN, the scaler sees it and skips both optimisers.
        for weights in self._stages.values():
            torch.nn.utils.clip_grad_norm_(weights, MOST_GRADIENT * self._scaler.get_scale(), foreach=True)
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = learning_rate(self.config, self.steps, progress)
            self._scaler.step(optimizer)
            optimizer.zero_grad()
        self._scaler.update()
        self.average.update(self.steps)
        self.steps += 1
        self.mosaics.remember(
            batch, worst_false_alarms(outputs, self._cells, canvas_of_ship, boxes).cpu().numpy()
        )
        return {name: part.item() for name, part in parts.items()}

    def state(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "alarms": list(self.mosaics.alarms),
            "proposals": self.cropper.proposals.latest,
            "parts": [part.state_dict() for part in self._stateful()],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        self.mosaics.alarms.extend(state["alarms"])
        self.cropper.proposals.latest = state.get("proposals", {})
        for part, saved in zip(self._stateful(), state["parts"], strict=True):
            if saved:  # a checkpoint made on a CPU has no loss scale
                part.load_state_dict(saved)

    def _stateful(self) -> list[Any]:
        return [self.network, self.average.network, self._scaler, *self._optimizers]


def _in_second_look(weight_name: str) -> bool:
    return weight_name.startswith("second_look.")


def _take_over(network: Network, start: Network) -> None:
    """A second look that only one of them has is left out."""
    weights = start.state_dict()
    if not (network.second_look and start.second_look):
        weights = {name: tensor for name, tensor in weights.items() if not _in_second_look(name)}
        weights |= {name: tensor for name, tensor in network.state_dict().items() if _in_second_look(name)}
    try:
        network.load_state_dict(weights)
    except RuntimeError:
        raise SSDDError("The settings change the network's layers, so the weights do not fit it.") from None
