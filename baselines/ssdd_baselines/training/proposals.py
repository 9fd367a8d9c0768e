"""The boxes that the first stage finds in the training images, from which the second look learns too."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ssdd_eval.arrays import Floats

from ..boxes import iou, suppress
from ..config import Config
from ..detector import first_stage
from ..hardware import mixed_precision
from ..network import Network
from .images import TrainingImage

STEPS_PER_SEARCH = 4  # one image is searched this often, so that the boxes keep up with the network
SEARCHED_SIDE = 640  # of a larger image, only a piece is searched
LEAST_SCORE, MOST_BOXES = 0.03, 40
HIT = 0.5  # IoU; a box that overlaps every ship less is a false alarm
STREAM = 2  # keeps these random numbers apart from the mosaics' and the crops'


class Proposal(NamedTuple):
    image: int
    ship: int | None  # None for a false alarm
    box: Floats | None  # the first stage's; None stands for the ship's label


class Proposals:
    def __init__(self, images: list[TrainingImage], config: Config) -> None:
        self.images, self.config = images, config
        self.latest: dict[int, Tensor] = {}  # by image; each row is a box, and its ship or -1
        self._order = np.random.default_rng([config.seed, 0, STREAM]).permutation(len(images)).tolist()

    @torch.no_grad()
    def refresh(self, network: Network, step: int, device: torch.device) -> None:
        if step % STEPS_PER_SEARCH:
            return
        index = self._order[step // STEPS_PER_SEARCH % len(self.images)]
        image, random = self.images[index], np.random.default_rng([self.config.seed, step, STREAM])
        scale = self.config.input_scale(image.pixels.shape)
        side = round(SEARCHED_SIDE / scale)
        top, left = (int(random.integers(max(length - side, 0) + 1)) for length in image.pixels.shape)
        with mixed_precision(device):
            view = first_stage(network, image.pixels[top : top + side, left : left + side], scale, device)
        boxes, _ = suppress([view], self.config, MOST_BOXES, LEAST_SCORE)
        boxes += torch.tensor([left, top] * 2)
        # The first column stands for no ship, and wins unless a ship is hit.
        overlaps = F.pad(iou(boxes[:, None], torch.tensor(image.boxes)), (1, 0), value=HIT)
        self.latest[index] = torch.column_stack([boxes, overlaps.argmax(1) - 1])

    def draw(self, hits: int, false_alarms: int, random: np.random.Generator) -> list[Proposal]:
        """Leaves out a kind of which none has been found."""
        rows = torch.cat([torch.empty(0, 5), *self.latest.values()]).double().numpy()
        images = np.repeat(list(self.latest), [each.shape[0] for each in self.latest.values()])
        drawn = []
        for kind, count in ((rows[:, 4] >= 0, hits), (rows[:, 4] < 0, false_alarms)):
            for row in random.choice(np.flatnonzero(kind), count if kind.any() else 0):
                ship = int(rows[row, 4])
                drawn.append(Proposal(int(images[row]), ship if ship >= 0 else None, rows[row, :4]))
        return drawn
