"""Draws a scene as a radar sees it: dim sea, rough land, bright hulls, and speckle over all."""

import numpy as np
from numpy.random import RandomState
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from .scene import HULL, Scene, Ship

Pixels = NDArray[np.floating]
FINE = 3  # hulls are drawn this much larger, so that their edges fall between pixels


def render(scene: Scene, seed: int) -> Image.Image:
    random = RandomState(seed)
    amplitude = random.uniform(16, 46) * np.exp(
        0.16 * _texture(scene, 70, random) + 0.07 * _texture(scene, 9, random)
    )
    if scene.coast:
        x, y = np.arange(scene.width, dtype=np.float32), np.arange(scene.height, dtype=np.float32)[:, None]
        grain = _texture(scene, 3, random)
        land = ((scene.coast.inland(x, y) + grain) / 2).clip(0, 1)
        relief, town = _texture(scene, 11, random), _texture(scene, 60, random)
        buildings = np.clip(grain + 0.7 * town - 1.3, 0, 1)
        amplitude += land * (
            82 * np.exp(0.24 * relief + 0.15 * town + 0.15 * grain) + 190 * buildings - amplitude
        )
    for ship in scene.ships:
        _add_ship(amplitude, ship, random)
    looks = np.random.Generator(np.random.PCG64(seed)).standard_exponential((3, *amplitude.shape), np.float32)
    return Image.fromarray(np.clip(amplitude * np.sqrt(looks.mean(axis=0)), 0, 255).astype(np.uint8))


def _texture(scene: Scene, grain: int, random: RandomState) -> Pixels:
    coarse = random.standard_normal((scene.height // grain + 2, scene.width // grain + 2)).astype(np.float32)
    return np.asarray(Image.fromarray(coarse).resize((scene.width, scene.height), Image.Resampling.BICUBIC))


def _add_ship(amplitude: Pixels, ship: Ship, random: RandomState) -> None:
    hull = ship.to_scene(HULL * (1, 0.9))
    corner = np.floor(hull.min(axis=0)).astype(int)
    width, height = (np.ceil(hull.max(axis=0)).astype(int) - corner).tolist()
    canvas = Image.new("L", (width * FINE, height * FINE))
    draw = ImageDraw.Draw(canvas)
    draw.polygon(((hull - corner) * FINE).ravel().tolist(), fill=random.randint(125, 190))
    reflectors = ship.to_scene(random.uniform(-0.3, 0.3, (int(ship.length / 4), 2)) * (1.4, 1))
    for x, y in (reflectors - corner) * FINE:
        radius = FINE * random.uniform(0.8, 1 + ship.beam / 8)
        draw.ellipse(
            (x - radius, y - radius, x + radius, y + radius), fill=int(random.choice([70, 255, 255]))
        )
    window = amplitude[corner[1] : corner[1] + height, corner[0] : corner[0] + width]
    np.maximum(window, 1.35 * np.asarray(canvas.reduce(FINE)), out=window)

    if random.rand() < 0.35:  # the side lobes of a strong reflector make a cross
        column, row = ship.to_scene(np.array([[-0.3, 0.0]]))[0].astype(int)
        for line, at in ((amplitude[row], column), (amplitude[:, column], row)):
            line += 170 * np.exp(-np.abs(np.arange(len(line)) - at) / (6 + ship.length / 4))
