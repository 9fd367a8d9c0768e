"""Two-parameter CFAR, the classical ship detector: no training, and no torch.

A pixel is a target if it stands some standard deviations above the sea around it. Targets that touch
are one ship, whose mask gives its box and its rotated box.
"""

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import ndimage

from .pixels import Grey
from .results import OUTPUT_TASKS, Results, most_ships
from .ships import CentreFilter, Mask, Ship, as_results

Plane = NDArray[np.float32]

LOOKS = 5  # side of the mean filter that tames speckle
BLOCK = 4  # the sea's statistics change slowly, so they are kept for blocks of this many pixels
WINDOW = 41  # in blocks
CENSORED = 2.5  # deviations; brighter blocks are left out of the sea's statistics, in place of a guard window
THRESHOLD = 7.0  # deviations
LEAST_DEVIATION = 8.0  # grey levels; a calm sea is clipped to black, and has none
EDGE = 0.35  # a hull ends a pixel beyond where it falls to this share of its peak
LEAST_AREA = 20
TYPICAL_AREA = 50  # a much smaller target is more likely speckle, and scores less
CROWDING = 8.0  # land raises many alarms close together, so a target among others scores less

DETAILS = {
    "method": "CFAR",
    "description": "Two-parameter CFAR with a censored background, the classical method. Targets that touch "
    "are one ship. No training and no land mask; its constants were chosen on SSDD's training images.",
    "input_size": "native",
    "pretrained": False,
    "extra_data": False,
    "tta": False,
}


def detect(pixels: Grey) -> list[Ship]:
    smooth = ndimage.uniform_filter(pixels.astype(np.float32), LOOKS)
    mean, deviation = _sea(smooth[::BLOCK, ::BLOCK])
    threshold = (mean + THRESHOLD * deviation).repeat(BLOCK, 0).repeat(BLOCK, 1)
    regions, _ = ndimage.label(smooth > threshold[: smooth.shape[0], : smooth.shape[1]])
    ships = []
    for number, tight in enumerate(ndimage.find_objects(regions), 1):
        rows, columns = window = _widened(tight, 1)
        region = regions[window] == number
        if region.sum() < LEAST_AREA:
            continue
        block = (
            (tight[0].start + tight[0].stop) // (2 * BLOCK),
            (tight[1].start + tight[1].stop) // (2 * BLOCK),
        )
        above = (smooth[window] - mean[block]) * region
        hull = ndimage.binary_fill_holes(ndimage.binary_dilation(above > EDGE * above.max()))
        if (area := hull.sum()) < LEAST_AREA:
            continue
        around = regions[_widened(tight, WINDOW * BLOCK // 2)][::2, ::2]
        others = ((around > 0) & (around != number)).mean()
        contrast = (
            above.max() / deviation[block] * area / (area + TYPICAL_AREA) / np.exp(CROWDING * others**0.5)
        )
        [(ys, xs)] = ndimage.find_objects(hull.view(np.uint8))
        score = float(contrast / (contrast + THRESHOLD))
        ships.append(_ship(Mask(columns.start + xs.start, rows.start + ys.start, hull[ys, xs]), score))
    return sorted(ships, key=lambda ship: -ship.scores["bbox"])[: most_ships(pixels)]


def _widened(window: tuple[slice, ...], by: int) -> tuple[slice, ...]:
    return tuple(slice(max(side.start - by, 0), side.stop + by) for side in window)


def _sea(blocks: Plane) -> tuple[Plane, Plane]:
    """The local mean and deviation, found twice: each pass leaves out what the one before finds bright."""
    mean = np.full_like(blocks, np.median(blocks))
    deviation = np.full_like(blocks, np.maximum(1.48 * np.median(np.abs(blocks - mean)), LEAST_DEVIATION))
    for _ in range(2):
        sea = (blocks < mean + CENSORED * deviation) + np.float32(1e-3)
        count, total, squares = (ndimage.uniform_filter(sea * blocks**power, WINDOW) for power in range(3))
        mean = total / count
        deviation = np.sqrt(np.maximum(squares / count - mean**2, LEAST_DEVIATION**2))
    return mean, deviation


class Cfar:
    tasks: tuple[str, ...] = OUTPUT_TASKS
    details = DETAILS

    def find(self, pixels: Grey, keep: CentreFilter | None = None) -> list[Ship]:
        ships = detect(pixels)
        return [ship for ship in ships if not keep or keep((ship.box[:2] + ship.box[2:]) / 2)]


def predict(pixels: Grey) -> Results:
    return as_results(detect(pixels), Cfar.tasks, *pixels.shape)


def _ship(mask: Mask, score: float) -> Ship:
    ys, xs = np.nonzero(mask.pixels)
    centres = shapely.linestrings(xs + mask.left + 0.5, ys + mask.top + 0.5)
    rectangle = shapely.oriented_envelope(centres.convex_hull.buffer(0.5, quad_segs=1))
    box = np.array([mask[:2], mask.pixels.shape[::-1]]).cumsum(0).ravel()
    return Ship(dict.fromkeys(OUTPUT_TASKS, score), box, shapely.get_coordinates(rectangle)[:4], mask)
