"""Training batches for the second look: crops around label boxes that are shaken, as if detected."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from ..config import Config
from ..network.second_look import SIDE, windows
from .mosaic import TILT, relit
from .scenes import Scene

SHAKE = 0.07  # of a box's side: the usual deviation of each edge
SHAKE_PIXELS = 0.6
ZOOM = 1.2  # the most by which the network is misled about a crop's scale
STREAM = 1  # keeps these random numbers apart from the mosaics'


class Crops(NamedTuple):
    """Places run from −1 to 1 across a crop."""

    pixels: Tensor  # [ships, SIDE, SIDE]
    half: Tensor  # [ships, 2]: half the window's size, in pixels
    turn: Tensor  # [ships, 2, 2]
    boxes: Tensor  # [ships, 4]
    corners: Tensor  # [ships, 4, 2] of the rotated boxes; NaN for a ship that has none
    masks: Tensor  # [ships, SIDE, SIDE]; NaN for a ship that has none


class Cropper:
    def __init__(self, scenes: list[Scene], config: Config) -> None:
        self.config = config
        self._ships = [(scene, ship) for scene in scenes for ship in range(len(scene.boxes))]

    def batch(self, step: int, progress: float) -> Crops:
        random = np.random.default_rng([self.config.seed, step, STREAM])
        chosen = random.integers(len(self._ships), size=self.config.look_batch)
        crops = [self._crop(self._ships[index], random, progress) for index in chosen]
        return Crops(*(torch.from_numpy(np.array(part, np.float32)) for part in zip(*crops, strict=True)))

    def _crop(self, which: tuple[Scene, int], random: np.random.Generator, progress: float) -> tuple:
        scene, ship = which
        turn = self._turn(scene, random, progress)
        outline = scene.outlines[ship] @ turn.T
        box = np.array([outline.min(0), outline.max(0)])
        spread = (SHAKE * (box[1] - box[0]) + SHAKE_PIXELS) * random.lognormal(0, 0.35)
        shaken = np.sort(box + spread * random.normal(size=(2, 2)), axis=0)
        centre, half = (part[0].numpy() for part in windows(torch.from_numpy(shaken.reshape(1, 4))))

        def sampled(pixels: np.ndarray, origin: np.ndarray) -> np.ndarray:
            linear = turn * (SIDE / 2 / half)[:, None]
            # Labels put a pixel's centre at +0.5, and OpenCV at 0.
            shift = linear @ (origin + 0.5) + (1 - centre / half) * SIDE / 2 - 0.5
            return cv2.warpAffine(pixels, np.column_stack([linear, shift]), (SIDE, SIDE))

        patch = scene.masks[ship]
        return (
            relit(sampled(scene.pixels, np.zeros(2)), random, calm=progress >= 1 - self.config.calm),
            half * ZOOM ** (random.uniform(-1, 1) * random.integers(2)),
            turn,
            ((box - centre) / half).ravel(),
            (scene.corners[ship] @ turn.T - centre) / half,
            sampled(patch.pixels.astype(np.float32), patch.origin)
            if patch
            else np.full((SIDE, SIDE), np.nan),
        )

    def _turn(self, scene: Scene, random: np.random.Generator, progress: float) -> np.ndarray:
        """Mirrors and quarter turns fade out, as in the mosaics."""
        turn, most = np.eye(2), TILT
        if random.random() < self.config.look_turned * (1 - progress):
            turn, most = random.permutation(np.diag(random.choice([-1.0, 1.0], 2))), 45
        if scene.traced and random.random() < self.config.rotated:
            angle = np.radians(random.uniform(-most, most))
            turn = turn @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
        return turn
