"""Made-up runs of equally good detectors, scored by the evaluator.

Everything that can go wrong with a ship or a patch of clutter follows a standard normal number. That number
is a sum of three parts: one that all detectors share, one of the method, and one of the run. Each part is
in turn partly shared by all that lies in one image.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ssdd_eval import TASKS, Dataset, Reading, Report
from ssdd_eval.arrays import Floats
from ssdd_eval.detections import Detections, rank
from ssdd_eval.geometry import Boxes
from ssdd_eval.scoring.pixel_report import ShipPixels, labelled_pixels

# These are set so that on SSDD the AP, and its luck from run to run, are near those of the real detector.
OF_ALL_DETECTORS, OF_THE_IMAGE = 0.85, 0.2  # shares of the variance
EDGE_ERROR, EDGE_PIXELS = 0.024, 0.37  # the standard deviation: a share of the side, and pixels on top
MISSED, CLUTTER_PER_SHIP, HARDER_INSHORE = 0.03, 0.25, 1.3
AP_PER_LOG_ERROR = 0.3  # how fast AP falls as all edge errors grow
READING = Reading("coco", None, "Simulated")


@dataclass(frozen=True)
class Scenario:
    of_the_method: float  # the share of a run's own errors that all seeds of its method make too
    seed_sd: float  # of the AP that a seed would reach on endless images


@dataclass(frozen=True)
class Run:
    """A box for each ship, and then for each patch of clutter."""

    corners: Floats  # left, top, right and bottom, as rows
    score: Floats  # 0 for a ship that is missed


class Detectors:
    def __init__(self, dataset: Dataset, random: np.random.Generator) -> None:
        self.dataset, self.random = dataset, random
        labels = dataset.labels("bbox")
        self.ships = ships = len(labels.image)
        hardness = np.where(dataset.subsets.get("inshore", ~dataset.subsets["all"]), HARDER_INSHORE, 1.0)
        hardness = hardness[labels.image] * random.lognormal(0, 0.25, ships)
        # Clutter looks like a ship of the same image, and lies a few ship lengths from it.
        like = random.choice(ships, round(CLUTTER_PER_SHIP * ships), p=hardness**3 / (hardness**3).sum())
        rows = np.concatenate([np.arange(ships), like])
        self.image, self.corners = labels.image[rows], labels.shapes.bounds[:, rows]
        sides = np.tile(self.corners[2:] - self.corners[:2], (2, 1))
        self.corners[:, ships:] += sides[:, ships:] * np.tile(random.uniform(1, 3, (2, len(like))), (2, 1))
        self.error = (EDGE_ERROR * sides + EDGE_PIXELS) * hardness[rows]
        self.shared = self._noise()

    def method(self, scenario: Scenario, seeds: int, gain: float = 0.0) -> list[Run]:
        """`gain` is about what tighter boxes add to its AP."""
        own = np.sqrt(scenario.of_the_method) * self._noise()
        return [
            self._run(own + np.sqrt(1 - scenario.of_the_method) * self._noise(), scenario.seed_sd, gain)
            for _ in range(seeds)
        ]

    def score(self, run: Run, task: str, resamples: int) -> Report:
        predictions = self._pixels(run) if task == "semantic" else self._boxes(run)
        return TASKS[task].score(predictions, self.dataset, resamples)

    def _noise(self) -> Floats:
        """For each box: its four edges, whether it is found, and its score."""
        by_image = self.random.normal(size=(6, len(self.dataset.test.names)))[:, self.image]
        by_box = self.random.normal(size=by_image.shape)
        return np.sqrt(OF_THE_IMAGE) * by_image + np.sqrt(1 - OF_THE_IMAGE) * by_box

    def _run(self, own: Floats, seed_sd: float, gain: float) -> Run:
        noise = np.sqrt(OF_ALL_DETECTORS) * self.shared + np.sqrt(1 - OF_ALL_DETECTORS) * own
        # A good seed has tighter boxes or misses fewer ships. Each gives half of the variance of its AP.
        tighter, finds_more = self.random.normal(0, seed_sd, 2)
        error = self.error * np.exp(-(gain + np.sqrt(0.5) * tighter) / AP_PER_LOG_ERROR)
        corners = self.corners + error * noise[:4]
        corners[2:] = np.maximum(corners[2:], corners[:2] + 1)
        is_ship = np.arange(len(self.image)) < self.ships
        score = 1 / (1 + np.exp(-np.where(is_ship, 2.0, -1.5) - noise[5]))
        score[is_ship & (noise[4] < NormalDist().inv_cdf(max(MISSED - finds_more, 1e-9)))] = 0
        return Run(corners, score)

    def _boxes(self, run: Run) -> Detections:
        found = np.flatnonzero(run.score)
        order, rank_in_image = rank(self.image[found], run.score[found])
        rows = found[order]
        corners = run.corners[:, rows]
        boxes = Boxes(np.vstack([corners[:2], corners[2:] - corners[:2]]).T.copy())
        labels, label_hash = self.dataset.labels("bbox"), self.dataset.label_hash("bbox")
        return Detections(
            "bbox", labels, label_hash, self.image[rows], run.score[rows], rank_in_image, boxes, READING
        )

    def _pixels(self, run: Run) -> ShipPixels:
        """No mask is drawn. The counts of pixels follow the areas of the boxes that score over 0.5."""
        labelled = np.array([bitmap.area for bitmap in labelled_pixels(self.dataset.test)])
        is_ship, is_kept = np.arange(len(self.image)) < self.ships, run.score > 0.5
        both = np.vstack(
            [np.maximum(run.corners, self.corners)[:2], np.minimum(run.corners, self.corners)[2:]]
        )

        def area(corners: Floats, counted: np.ndarray) -> Floats:
            areas = (corners[2:] - corners[:2]).clip(0).prod(axis=0)
            return np.bincount(self.image, areas * counted, len(labelled))

        scale = labelled / area(self.corners, is_ship).clip(1)
        right = (scale * area(both, is_ship & is_kept)).round()
        predicted = (scale * area(run.corners, is_kept)).round()
        counts = np.array([right, predicted - right, labelled - right], np.int64)
        return ShipPixels("semantic", self.dataset.label_hash("segm"), [], counts, READING, [])
