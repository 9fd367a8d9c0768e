"""Finds what a file does to every ship alike, such as a shift or a scale, and does that to the labels.

Each distortion moves the points of a ship's outline in proportion to one number. It therefore changes five
measures in proportion too: the four edges of the bounding box, and the area over the perimeter. Least
squares on those measures, which every kind of shape has, gives the numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..arrays import Floats, Ints, group_starts
from ..datasets.model import Labels
from ..geometry import Shapes

FEWEST_FITTED = 20  # ships; on fewer, the fit would explain a detector's own error too
REFITS = 4
FARTHEST_MOVE = 100  # pixels; keeps a wild fit from making outlines that are slow to fill


@dataclass(frozen=True, eq=False)
class Outlines:
    """The points of some ships' rings, joined into one array."""

    points: Floats  # [point, x or y]
    ring_lengths: Ints
    ring_ship: Ints  # which ship each ring belongs to

    @classmethod
    def of(cls, labels: Labels, ships: Sequence[int]) -> Outlines:
        outlines = [labels.outline(ship) for ship in ships]
        rings = [ring for outline in outlines for ring in outline]
        return cls(
            np.concatenate(rings, dtype=float).reshape(-1, 2),
            np.array([len(ring) // 2 for ring in rings]),
            np.repeat(np.arange(len(outlines)), [len(outline) for outline in outlines]),
        )

    @cached_property
    def ship(self) -> Ints:
        """Which ship each point belongs to."""
        return np.repeat(self.ring_ship, self.ring_lengths)

    @cached_property
    def perimeters(self) -> Floats:
        return np.bincount(self.ship, np.hypot(*self._edges.T)).clip(1)

    def moved(self, amounts: Floats, like: Shapes) -> Shapes:
        """The ships under the distortions, as shapes of the same kind and image sizes as `like`."""
        points = self.points + (self._distortions @ amounts).clip(-FARTHEST_MOVE, FARTHEST_MOVE)
        numbers, ends = points.ravel().tolist(), (2 * np.cumsum(self.ring_lengths)).tolist()
        outlines: list[list[list[float]]] = [[] for _ in self.perimeters]
        for ship, (start, end) in zip(self.ring_ship.tolist(), pairwise([0, *ends]), strict=True):
            outlines[ship].append(numbers[start:end])
        return like.redrawn(outlines)

    @cached_property
    def effects(self) -> Floats:
        """What one unit of each distortion does to the measures, as [ship, measure, distortion]."""
        edges = []
        for sign, axis in ((1, 0), (1, 1), (-1, 0), (-1, 1)):  # left, top, right, bottom
            outermost = np.lexsort((sign * self.points[:, axis], self.ship))[self._ship_starts]
            edges.append(self._distortions[outermost, axis])
        before, after = self._normals
        added_area = np.einsum("pa,pad->pd", (before + after) / 2, self._distortions)  # at each point
        growth = np.add.reduceat(added_area, self._ship_starts) / self.perimeters[:, None]
        return np.stack([*edges, growth], axis=1)

    @cached_property
    def _distortions(self) -> Floats:
        """How far one unit of each distortion moves each point, as [point, x or y, distortion]."""
        low = np.minimum.reduceat(self.points, self._ship_starts)[self.ship]
        high = np.maximum.reduceat(self.points, self._ship_starts)[self.ship]
        centre = (low + high) / 2
        offset, outward = self.points - centre, self._outward()
        on_each_axis = [
            np.ones_like(centre),  # a shift
            centre / centre.max(initial=1),  # a scale about the image's origin
            offset,  # a scale about the ship's centre
            high - low,  # with the last, a scale about its corner
            outward,  # pixels added all round
        ]
        along = self._long_axis(offset)
        reach = (offset * along).sum(axis=1, keepdims=True)
        return np.stack(
            [
                *(move * axis for move in on_each_axis for axis in np.eye(2)),
                offset[:, ::-1] * [-1, 1],  # a turn
                along * reach,  # a scale of the length alone
                along * np.sign(reach),  # pixels added to the length alone
            ],
            axis=2,
        )

    def _outward(self) -> Floats:
        """The step of each point that moves both of its edges out by a pixel."""
        before, after = (normal / np.hypot(*normal.T).clip(1e-9)[:, None] for normal in self._normals)
        return (before + after) / (1 + (before * after).sum(axis=1, keepdims=True)).clip(0.5)

    def _long_axis(self, offset: Floats) -> Floats:
        """The direction of each point's ship, from the second moments of its points."""
        x, y = offset.T
        angle = np.arctan2(np.bincount(self.ship, 2 * x * y), np.bincount(self.ship, x * x - y * y)) / 2
        return np.stack([np.cos(angle), np.sin(angle)], axis=1)[self.ship]

    @cached_property
    def _normals(self) -> tuple[Floats, Floats]:
        """Of the edges before and after each point: outward, and as long as the edge."""
        normal = self._edges[:, ::-1] * [1, -1]
        winding = np.sign(
            np.add.reduceat((self.points * normal).sum(axis=1), group_starts(self.ring_lengths))
        )
        after = normal * np.repeat(winding, self.ring_lengths)[:, None]
        previous = np.argsort(self._next)
        return after[previous], after

    @cached_property
    def _edges(self) -> Floats:
        return self.points[self._next] - self.points

    @cached_property
    def _next(self) -> Ints:
        """The point that follows each one around its ring."""
        following, starts = np.arange(1, len(self.points) + 1), group_starts(self.ring_lengths)
        following[starts + self.ring_lengths - 1] = starts
        return following

    @cached_property
    def _ship_starts(self) -> Ints:
        return group_starts(np.bincount(self.ship))


def measure_changes(labelled: Shapes, detected: Shapes, perimeters: Floats) -> Floats:
    """From each ship to its detection, as [ship, measure]."""
    # Equal to the difference in area while that is small, but in proportion to a scale of any size.
    growth = 2 * (np.sqrt(detected.area * labelled.area) - labelled.area)
    return np.column_stack([(detected.bounds - labelled.bounds).T, growth / perimeters])


def fit(effects: Floats, changes: Floats, ships: int, start: Floats | None = None) -> tuple[Floats, Floats]:
    """The amount of each distortion, and each ship's misfit in pixels, by least trimmed squares.

    Only the `ships` that fit best count. The search starts from all, or from an earlier misfit, `start`.
    """
    fitted = max(FEWEST_FITTED, ships)
    best = np.arange(len(changes)) if start is None else np.argsort(start)[:fitted]
    for _ in range(REFITS):
        table = effects[best].reshape(-1, effects.shape[2])
        amounts = np.linalg.lstsq(table.T @ table, table.T @ changes[best].ravel(), rcond=1e-10)[0]
        misfit = np.abs(changes - effects @ amounts).mean(axis=1)
        best = np.argsort(misfit)[:fitted]
    return amounts.astype(float), misfit
