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


class Detector:
    def __init__(self, network: Network, config: Config, device: torch.device, views: int = 1) -> None:
        """`views` above 1 is test-time augmentation: that many of the image's 8 flips and quarter turns."""
        self.network, self.config, self.device, self.views = (
            network.folded().on(device),
            config,
            device,
            views,
        )
        self.details = describe(config, sum(weight.numel() for weight in self.network.parameters()), views)

    @torch.inference_mode()
    def __call__(self, pixels: Grey) -> Results:
        size = np.array(pixels.shape[::-1])
        if self.config.long_side:
            resized = (size * self.config.long_side / size.max()).round().clip(1).astype(int)
            pixels = np.asarray(cv2.resize(pixels, resized.tolist()), np.uint8)
        image = torch.from_numpy(pixels).to(self.device)
        seen = [self._candidates(image, view) for view in range(self.views)]
        boxes, confidence = suppress(seen, self.config, most_ships(pixels))
        corners = boxes.double().numpy().reshape(-1, 2, 2) * size / pixels.shape[::-1]
        corners = (corners + (self.config.label_offset or 0)).clip(0, size)
        xywh = np.hstack([corners[:, 0], corners[:, 1] - corners[:, 0]]).round(2).tolist()
        found = zip(xywh, confidence.tolist(), strict=True)
        return {
            "bbox": [{"score": round(score, 5), "bbox": box} for box, score in found if min(box[2:]) >= 1]
        }

    def _candidates(self, image: Tensor, view: int) -> tuple[Tensor, Tensor]:
        """The bits of `view` say whether to mirror x, mirror y and swap the axes."""
        mirrored, swapped = [axis for axis in (0, 1) if view >> axis & 1], view >= 4
        turned = image.flip([1 - axis for axis in mirrored])
        turned = turned.T if swapped else turned
        padded = F.pad(turned, (0, -turned.shape[1] % STRIDES[-1], 0, -turned.shape[0] % STRIDES[-1]))
        with mixed_precision(self.device):
            outputs = self.network(padded[None])[0]
        confidence = scores(outputs)
        likely = confidence > LEAST_SCORE
        cells = Cells.covering(padded.shape[0], padded.shape[1], self.device)
        boxes = cells.take(likely).decode(outputs[likely])
        boxes = boxes[:, [1, 0, 3, 2]] if swapped else boxes
        for axis in mirrored:
            boxes[:, [axis, axis + 2]] = image.shape[1 - axis] - boxes[:, [axis + 2, axis]]
        return boxes, confidence[likely]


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
