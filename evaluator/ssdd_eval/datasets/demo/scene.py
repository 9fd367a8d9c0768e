"""Where the land and the ships of a synthetic scene lie."""

from dataclasses import dataclass

import numpy as np
from numpy.random import RandomState

from ...arrays import Floats

# A hull from stern to bow and back, in a box of side 1 about its centre.
SIDE = np.array([(-0.5, -0.3), (-0.42, -0.5), (0.2, -0.5), (0.38, -0.33)])
HULL = np.vstack([SIDE, (0.5, 0), SIDE[::-1] * (1, -1)])
BOX = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


@dataclass(frozen=True)
class Ship:
    centre: Floats
    length: float
    beam: float
    heading: float

    def to_scene(self, points: Floats) -> Floats:
        """From points in the ship's own box, such as HULL, to the scene's pixels."""
        cos, sin = np.cos(self.heading), np.sin(self.heading)
        return points * (self.length, self.beam) @ np.array([[cos, sin], [-sin, cos]]) + self.centre


@dataclass(frozen=True)
class Coast:
    """A shore that winds about a line, and is straight at its quay."""

    quay: Floats
    heading: float
    phases: Floats

    def inland(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Roughly the distance behind the shore; negative at sea."""
        cos, sin = float(np.cos(self.heading)), float(np.sin(self.heading))
        x, y = x - float(self.quay[0]), y - float(self.quay[1])
        along, across = x * cos + y * sin, y * cos - x * sin
        waves = sum(
            24 / 2**k * np.sin(along * 2.3**k / 45 + phase) for k, phase in enumerate(self.phases.tolist())
        )
        return across + waves * np.clip(np.abs(along) / 40 - 1.2, 0, 1)


@dataclass(frozen=True)
class Scene:
    width: int
    height: int
    coast: Coast | None
    ships: list[Ship]


def make_scene(setting: str, random: RandomState) -> Scene:
    """The setting is sea, fleet (many small ships), coast, or harbour (ships berthed side by side)."""
    width, height = int(random.randint(320, 420)), int(random.randint(250, 320))
    coast = None
    if setting in ("coast", "harbour"):
        heading = random.uniform(0, 2 * np.pi)
        quay = np.array([width / 2 - 45 * np.sin(heading), height / 2 + 45 * np.cos(heading)])
        coast = Coast(quay, heading, random.uniform(0, 2 * np.pi, 4))
    scene = Scene(width, height, coast, _berth(coast, random) if coast and setting == "harbour" else [])
    for _ in range(random.randint(9, 15) if setting == "fleet" else random.randint(1, 5)):
        length = random.uniform(15, 28) if setting == "fleet" else 20 * 8 ** random.beta(1.2, 1.8)
        _launch(scene, length, random)
    return scene


def _berth(coast: Coast, random: RandomState) -> list[Ship]:
    along = np.array([np.cos(coast.heading), np.sin(coast.heading)])
    seaward = np.array([along[1], -along[0]])
    beam = random.uniform(12, 17)
    return [
        Ship(
            coast.quay + seaward * (2 + beam / 2 + row * (beam - 1)) + along * random.uniform(-10, 10),
            beam * random.uniform(3.8, 5),
            beam,
            coast.heading + np.pi * random.randint(2),
        )
        for row in range(random.randint(2, 5))
    ]


def _launch(scene: Scene, length: float, random: RandomState) -> None:
    """Adds a ship in open water, if there is room for one."""
    margin = length / 2 + 8
    for _ in range(50):
        centre = random.uniform(margin, (scene.width - margin, scene.height - margin))
        ship = Ship(centre, length, 3 + length / random.uniform(4, 6), random.uniform(0, 2 * np.pi))
        aground = scene.coast and scene.coast.inland(*ship.to_scene(HULL).T).max() > -8
        near = any(np.hypot(*(centre - other.centre)) < margin + other.length / 2 for other in scene.ships)
        if not (aground or near):
            scene.ships.append(ship)
            return
