"""Training batches for the second look: crops around jittered labels and the first stage's own boxes."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from ssdd_eval.arrays import Floats

from ..config import Config
from ..network.second_look import SIDE, crop_windows
from .images import TrainingImage
from .mosaic import MIRRORED_TILT, UPRIGHT_TILT, random_mirror, random_rotation, vary_brightness
from .proposals import Proposal, Proposals

JITTER = 0.07  # of a box's side: the usual deviation of each edge
JITTER_PIXELS = 0.6
PROPOSAL_JITTER = 0.5  # of a label's, since a proposal has errors of its own
ZOOM = 1.2  # the most by which the network is misled about a crop's scale
STREAM = 1  # keeps these random numbers apart from the mosaics'
NO_POINTS = np.full((4, 2), np.nan)


class Crops(NamedTuple):
    """Positions run from −1 to 1 across a crop."""

    pixels: Tensor  # [ships, SIDE, SIDE]
    half_size: Tensor  # [ships, 2]: half the window's size, in pixels
    orientation: Tensor  # [ships, 2, 2]
    boxes: Tensor  # [ships, 4]; NaN for a false alarm
    corners: Tensor  # [ships, 4, 2] of the rotated boxes; NaN for a ship that has none
    masks: Tensor  # [ships, SIDE, SIDE]; NaN for a ship that has none


class Cropper:
    def __init__(self, images: list[TrainingImage], config: Config) -> None:
        self.images, self.config = images, config
        self.proposals = Proposals(images, config)
        self._labels = [
            Proposal(index, ship, None)
            for index, image in enumerate(images)
            for ship in range(len(image.boxes))
        ]

    def batch(self, step: int, progress: float) -> Crops:
        """Labels fill whatever room the first stage's boxes leave."""
        config, random = self.config, np.random.default_rng([self.config.seed, step, STREAM])
        hits = round(config.look_hits * config.look_batch)
        crops = [
            self._crop(each, random, progress)
            for each in self.proposals.draw(hits, config.look_alarms, random)
        ]
        room = config.look_batch + config.look_alarms - len(crops)
        for index in random.integers(len(self._labels), size=room):
            crops.append(self._crop(self._labels[index], random, progress))
        return Crops(*(torch.from_numpy(np.array(part, np.float32)) for part in zip(*crops, strict=True)))

    def _crop(self, proposal: Proposal, random: np.random.Generator, progress: float) -> tuple:
        image, ship = self.images[proposal.image], proposal.ship
        if ship is None:
            outline, corners, mask = NO_POINTS, NO_POINTS, None
        else:
            outline, corners, mask = image.outlines[ship], image.corners[ship], image.masks[ship]
        # The first stage's box has no outline, so it would not stay tight if it were rotated.
        orientation = self._orientation(random, progress, may_rotate=image.traced and proposal.box is None)
        box = _oriented_box(outline, orientation)
        if proposal.box is None:
            around = _jittered(box, 1, random)
        else:
            around = _jittered(
                _oriented_box(proposal.box.reshape(2, 2), orientation), PROPOSAL_JITTER, random
            )
        centre, half_size = (part[0].numpy() for part in crop_windows(torch.from_numpy(around.reshape(1, 4))))

        def sampled(pixels: np.ndarray, origin: np.ndarray) -> np.ndarray:
            linear = orientation * (SIDE / 2 / half_size)[:, None]
            # Labels put a pixel's centre at +0.5, and OpenCV at 0.
            shift = linear @ (origin + 0.5) + (1 - centre / half_size) * SIDE / 2 - 0.5
            return cv2.warpAffine(pixels, np.column_stack([linear, shift]), (SIDE, SIDE))

        calm = progress >= 1 - self.config.calm
        return (
            vary_brightness(sampled(image.pixels, np.zeros(2)), random, calm),
            half_size * ZOOM ** (random.uniform(-1, 1) * random.integers(2)),
            orientation,
            ((box - centre) / half_size).ravel(),
            (corners @ orientation.T - centre) / half_size,
            sampled(mask.pixels.astype(np.float32), mask.origin) if mask else np.full((SIDE, SIDE), np.nan),
        )

    def _orientation(self, random: np.random.Generator, progress: float, may_rotate: bool) -> Floats:
        """Mirrors and quarter turns fade out, as in the mosaics."""
        orientation, most_tilt = np.eye(2), UPRIGHT_TILT
        if random.random() < self.config.look_turned * (1 - progress):
            orientation, most_tilt = random_mirror(random), MIRRORED_TILT
        if may_rotate and random.random() < self.config.rotated:
            orientation = orientation @ random_rotation(most_tilt, random)
        return orientation


def _oriented_box(points: Floats, orientation: Floats) -> Floats:
    """The low and the high corner of the box around the points, once they are mirrored or rotated."""
    oriented = points @ orientation.T
    return np.array([oriented.min(0), oriented.max(0)])


def _jittered(box: Floats, strength: float, random: np.random.Generator) -> Floats:
    spread = strength * (JITTER * (box[1] - box[0]) + JITTER_PIXELS) * random.lognormal(0, 0.35)
    return np.sort(box + spread * random.normal(size=(2, 2)), axis=0)
