"""Training batches: canvases packed with tiles, each cut around one ship or from clutter.

Most of an SSDD image is empty sea, so a canvas of tiles teaches far more per pixel than four whole images.
"""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from ssdd_eval.arrays import Floats, Ints

from ..config import Config
from ..pixels import Grey
from .images import TrainingImage, clutter

LEAST_TILE = 32  # a narrower strip is joined to the tile beside it
LEAST_VISIBLE = 0.3  # of a ship's area; a smaller piece is background
TRIES = 4  # ships tried in a gap before it is filled with background
INSHORE_BOOST = 1.0  # ships in the most cluttered images are drawn this much more often
MINED = 0.5  # of background tiles, cut around the network's recent false alarms
ALARMS_KEPT = 500
WIDE_CLUTTER = 0.5  # of wide views, cut around clutter or a false alarm, and not just anywhere
UPRIGHT_TILT, MIRRORED_TILT = 20, 45  # the most degrees by which a tile is rotated
STRETCH = 1.15
BRIGHTNESS = 1.3


class Batch(NamedTuple):
    pixels: Grey  # [batch, side, side]
    canvas_of_ship: Ints
    boxes: Floats  # x1, y1, x2, y2
    tiles: list[list[tuple[Ints, MosaicTile]]]  # each canvas's, with their top left corners


class MosaicTile(NamedTuple):
    image: int
    linear: Floats  # 2×2, from the image's axes to the tile's
    shift: Floats
    size: Ints  # width and height


class Mosaics:
    def __init__(self, images: list[TrainingImage], config: Config) -> None:
        self.images, self.config = images, config
        self.alarms: deque[tuple[int, float, float]] = deque(maxlen=ALARMS_KEPT)  # image, x and y
        maps = [clutter(image) for image in images]
        self._ships = [(index, outline) for index, image in enumerate(images) for outline in image.outlines]
        inshore = [1 + INSHORE_BOOST * min(each.mean() / 20, 1) for each in maps]
        # A long ship fits few gaps, so it is drawn more often.
        self._ship_weights = np.cumsum(
            [
                inshore[index] * max(np.ptp(outline, axis=0).max(), LEAST_TILE) ** 0.5
                for index, outline in self._ships
            ]
        )
        self._patch_weights = [(each**2 + 1).cumsum() for each in maps]
        self._patch_grids = [each.shape for each in maps]
        self._image_weights = np.cumsum([weights[-1] for weights in self._patch_weights])

    def batch(self, step: int, progress: float) -> Batch:
        """Seeded by the step, so a resumed run sees what an unbroken one would."""
        random = np.random.default_rng([self.config.seed, step])
        side = self.config.canvas
        pixels = np.empty((self.config.batch, side, side), np.uint8)
        tiles = [self._pack(random, progress) for _ in pixels]
        canvas_of_ship, boxes = [], []
        for index, canvas in enumerate(pixels):
            for corner, tile in tiles[index]:
                (x, y), (width, height), image = corner, tile.size, self.images[tile.image]
                canvas[y : y + height, x : x + width] = vary_brightness(
                    tile_pixels(image, tile), random, self._calm(progress)
                )
                boxes.append(tile_boxes(image, tile) + np.tile(corner, 2))
                canvas_of_ship += [index] * len(boxes[-1])
        return Batch(pixels, np.array(canvas_of_ship, np.int64), np.concatenate(boxes), tiles)

    def remember(self, batch: Batch, alarms: Floats) -> None:
        """Notes where in its image each canvas's worst false alarm lies. NaN stands for none."""
        for point, tiles in zip(alarms, batch.tiles, strict=True):
            for corner, tile in tiles:
                if ((point >= corner) & (point < corner + tile.size)).all():
                    x, y = np.linalg.solve(tile.linear, point - corner - tile.shift).tolist()
                    self.alarms.append((tile.image, x, y))

    def _calm(self, progress: float) -> bool:
        return progress >= 1 - self.config.calm

    def _pack(self, random: np.random.Generator, progress: float) -> list[tuple[Ints, MosaicTile]]:
        if self.config.wide_views and random.random() < self.config.wide_views:
            return [(np.zeros(2, int), self._wide_view(random, progress))]
        tiles = []
        gaps = [(0, 0, self.config.canvas, self.config.canvas)]
        while gaps:
            x, y, width, height = gaps.pop()
            tile = self._tile(np.array([width, height]), random, progress)
            tiles.append((np.array([x, y]), tile))
            across, down = tile.size.tolist()
            if width - across > height - down:
                rest = [(x + across, y, width - across, height), (x, y + down, across, height - down)]
            else:
                rest = [(x, y + down, width, height - down), (x + across, y, width - across, down)]
            gaps += [gap for gap in rest if gap[2] and gap[3]]
        return tiles

    def _tile(self, room: Ints, random: np.random.Generator, progress: float) -> MosaicTile:
        margin = random.uniform(*self.config.margin, 2) * (2 if self._calm(progress) else 1)
        size = room
        for _ in range(TRIES):
            image, outline = self._ships[_weighted_choice(self._ship_weights, random)]
            linear = self._warp(self.images[image], random, progress)
            points = outline @ linear.T
            low, extent = points.min(0), np.ptp(points, axis=0)
            if (extent < room).all() or (room == self.config.canvas).all():
                size = _fitted_size(extent + margin, room)
                if random.random() < self.config.background:
                    break  # background takes a ship's size, or a tile's size would give its ship away
                return _snapped_tile(image, linear, (size - extent) * random.uniform(0.1, 0.9, 2) - low, size)
        image, *centre = self._background_spot(random)
        linear = self._warp(self.images[image], random, progress)
        return _snapped_tile(image, linear, size * random.uniform(0.3, 0.7, 2) - linear @ centre, size)

    def _wide_view(self, random: np.random.Generator, progress: float) -> MosaicTile:
        """Without these, only a huge ship gets a wide tile, and the network takes open sea for one."""
        if random.random() < WIDE_CLUTTER:
            image, *centre = self._background_spot(random)
        else:
            image = int(random.integers(len(self.images)))
            centre = list(random.uniform(0.25, 0.75, 2) * self.images[image].pixels.shape[::-1])
        linear, size = self._warp(self.images[image], random, progress), np.full(2, self.config.canvas)
        return _snapped_tile(image, linear, size * random.uniform(0.3, 0.7, 2) - linear @ centre, size)

    def _background_spot(self, random: np.random.Generator) -> tuple[int, float, float]:
        if random.random() < MINED * len(self.alarms) / ALARMS_KEPT:
            return self.alarms[random.integers(len(self.alarms))]
        image = _weighted_choice(self._image_weights, random)
        grid = self._patch_grids[image]
        patch = np.unravel_index(_weighted_choice(self._patch_weights[image], random), grid)
        y, x = (patch + random.random(2)) / grid * self.images[image].pixels.shape
        return image, x, y

    def _warp(self, image: TrainingImage, random: np.random.Generator, progress: float) -> Floats:
        config = self.config
        linear, most_tilt = np.eye(2), UPRIGHT_TILT
        # Labels and sidelobes are not the same in a mirror, so the run ends on upright images.
        if random.random() * (1 - config.calm) < config.flipped * (1 - config.calm - progress):
            linear, most_tilt = random_mirror(random), MIRRORED_TILT
        linear = linear * config.input_scale(image.pixels.shape)
        kind = random.random() * (2 if self._calm(progress) else 1)
        if kind >= 1 - config.unwarped:
            return linear
        linear = linear * config.zoom ** random.uniform(-1, 1) * STRETCH ** random.uniform(-1, 1, 2)
        if kind < config.rotated and image.traced:
            linear = linear @ random_rotation(most_tilt, random)
        return linear


def random_mirror(random: np.random.Generator) -> Floats:
    """One of a square's eight symmetries: the mirrors and the quarter turns."""
    return random.permutation(np.diag(random.choice([-1.0, 1.0], 2)))


def random_rotation(most_degrees: float, random: np.random.Generator) -> Floats:
    angle = np.radians(random.uniform(-most_degrees, most_degrees))
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _weighted_choice(cumulative_weights: Floats, random: np.random.Generator) -> int:
    return int(cumulative_weights.searchsorted(random.random() * cumulative_weights[-1]))


def _fitted_size(size_needed: Floats, room: Ints) -> Ints:
    size = np.maximum(np.ceil(size_needed).astype(int), LEAST_TILE)
    return np.where(room - size < LEAST_TILE, room, size)


def _snapped_tile(image: int, linear: Floats, shift: Floats, size: Ints) -> MosaicTile:
    # A whole-pixel shift lets an unwarped tile keep its speckle, which interpolation would blur.
    return MosaicTile(image, linear, shift.round(), size)


def tile_pixels(image: TrainingImage, tile: MosaicTile) -> Grey:
    # Labels put a pixel's centre at +0.5, and OpenCV at 0.
    matrix = np.column_stack([tile.linear, tile.shift + tile.linear.sum(1) / 2 - 0.5])
    return np.asarray(cv2.warpAffine(image.pixels, matrix, tile.size.tolist()), np.uint8)


def tile_boxes(image: TrainingImage, tile: MosaicTile) -> Floats:
    boxes = []
    width, height = tile.size.tolist()
    for outline in image.outlines:
        points = outline @ tile.linear.T + tile.shift
        (x1, y1), (x2, y2) = points.min(0).tolist(), points.max(0).tolist()
        if x1 >= 0 and y1 >= 0 and x2 <= width and y2 <= height:
            boxes.append((x1, y1, x2, y2))
        elif x2 > 0 and y2 > 0 and x1 < width and y1 < height:
            whole = shapely.convex_hull(shapely.linestrings(points))
            piece = shapely.clip_by_rect(whole, 0, 0, width, height)
            if piece.area > LEAST_VISIBLE * whole.area:
                boxes.append(piece.bounds)
    return np.array(boxes).reshape(-1, 4)


def vary_brightness(pixels: Grey, random: np.random.Generator, calm: bool) -> Grey:
    gain, gamma = BRIGHTNESS ** (random.uniform(-1, 1, 2) * (0.5 if calm else 1))
    return (255 * gain * (np.arange(256) / 255) ** gamma).clip(0, 255).round().astype(np.uint8)[pixels]
