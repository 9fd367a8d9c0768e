"""A network's weights on disk, with the settings that made them."""

from pathlib import Path

import msgspec
import safetensors.torch

from ssdd_eval import SSDDError

from .config import Config
from .files import write_whole
from .network import Network

WEIGHTS_FORMAT = "ssdd-baseline weights 1"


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
