"""A trained network as a function from an image to boxes, and its weights on disk."""

from pathlib import Path

import cv2
import msgspec
import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional as F

from ssdd_eval import SSDDError

from .config import STRIDES, Config
from .description import describe
from .files import write_whole
from .network import Network
from .network.head import Cells, scores
from .pixels import Grey
from .results import Results, most_ships
from .suppression import suppress

WEIGHTS_FORMAT = "ssdd-baseline weights 1"
LEAST_SCORE = 0.005
TTA_ZOOMS = (0.8, 1.0, 1.25)  # no flips: the network learns what labels look like upright


class Detector:
    def __init__(self, network: Network, config: Config, device: torch.device, tta: bool = False) -> None:
        self.network, self.config, self.device = network.folded().on(device), config, device
        self.zooms = TTA_ZOOMS if tta else (1.0,)
        self.details = describe(config, sum(weight.numel() for weight in self.network.parameters()), tta)

    @torch.inference_mode()
    def __call__(self, pixels: Grey) -> Results:
        scale = self.config.long_side / max(pixels.shape) if self.config.long_side else 1
        views = [self._candidates(pixels, scale * zoom) for zoom in self.zooms]
        boxes, confidence = suppress(views, self.config, most_ships(pixels))
        corners = boxes.double().numpy().reshape(-1, 2, 2) + (self.config.label_offset or 0)
        corners = corners.clip(0, pixels.shape[::-1])
        xywh = np.hstack([corners[:, 0], corners[:, 1] - corners[:, 0]]).round(2).tolist()
        found = zip(xywh, confidence.tolist(), strict=True)
        return {
            "bbox": [{"score": round(score, 5), "bbox": box} for box, score in found if min(box[2:]) >= 1]
        }

    def _candidates(self, pixels: Grey, scale: float) -> tuple[Tensor, Tensor]:
        size = np.array(pixels.shape[::-1])
        width, height = resized = (size * scale).round().clip(1).astype(int).tolist()
        image = torch.from_numpy(cv2.resize(pixels, resized)).to(self.device)
        padded = F.pad(image, (0, -width % STRIDES[-1], 0, -height % STRIDES[-1]))
        with mixed_precision(self.device):
            outputs = self.network(padded[None])[0]
        confidence = scores(outputs)
        [likely] = torch.where(confidence > LEAST_SCORE)
        boxes = (
            Cells.covering(padded.shape[0], padded.shape[1], self.device).take(likely).decode(outputs[likely])
        )
        return boxes * boxes.new_tensor(np.tile(size / resized, 2)), confidence[likely]


def mixed_precision(device: torch.device) -> torch.autocast:
    """On CUDA only: bf16 is slower on most CPUs, and rounds a large ship's edges by half a pixel."""
    return torch.autocast(device.type, torch.float16, enabled=device.type == "cuda")


def save_weights(path: Path, network: Network, config: Config) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    metadata = {"format": WEIGHTS_FORMAT, "config": msgspec.json.encode(config).decode()}
    write_whole(path, safetensors.torch.save(tensors, metadata))


def load_weights(path: Path) -> tuple[Network, Config]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        if metadata.get("format") != WEIGHTS_FORMAT:
            raise SSDDError(f"{path} was not written by this version of `ssdd-baseline train`.")
        config = msgspec.json.decode(metadata["config"], type=Config)
        network = Network(config)
        network.load_state_dict(safetensors.torch.load_file(path))
    except (OSError, safetensors.SafetensorError) as error:
        raise SSDDError(f"{path} cannot be read as safetensors weights: {error}.") from error
    return network, config
