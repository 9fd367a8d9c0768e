"""The ships that a detector found, once its file has been read and checked."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .arrays import Bools, Floats, Ints, first_of_each, group_starts, in_runs, ranges, stable_order
from .datasets.model import Labels
from .geometry import Overlaps, Shapes
from .predictions import Predictions, Reading
from .protocol import HIT_IOU, MAX_PER_IMAGE


class Ties(NamedTuple):
    """The detections that have the image and the score of another. They are neighbours in the ranking."""

    rows: Ints
    by_area: Ints  # the same rows, with each tie in the order of its areas
    alike: Ints  # where in `by_area` the areas tie too
    group: Ints  # for each of those, a number that it shares with its likes


@dataclass(frozen=True, eq=False)
class Detections(Predictions):
    """The detections that count, best score first. Ties fall by image, then by order in the file."""

    task: str
    labels: Labels
    label_hash: str
    image: Ints
    score: Floats
    rank_in_image: Ints  # 0 for the best detection of an image
    shapes: Shapes
    reading: Reading
    warnings: list[str] = field(default_factory=list)
    whole_file: Detections | None = None  # where these are its detections on one part of the test images
    per_image: int = MAX_PER_IMAGE  # the most that were kept
    best_dropped_score: float = -np.inf  # of those past that number
    known_overlaps: Overlaps | None = None  # where reading has measured them already

    def __len__(self) -> int:
        return len(self.score)

    @property
    def as_read(self) -> Detections:
        """What to count in a message, which must not show which images are in the part."""
        return self if self.whole_file is None else self.whole_file

    def of_images(self, chosen: Bools, labels: Labels, label_hash: str) -> Detections:
        """Those on the chosen images, to be scored on the labels of these images."""
        rows = np.flatnonzero(chosen[self.image])
        return replace(
            self,
            labels=labels,
            label_hash=label_hash,
            image=(np.cumsum(chosen) - 1)[self.image[rows]],
            score=self.score[rows],
            rank_in_image=self.rank_in_image[rows],
            shapes=self.shapes.take(rows),
            whole_file=self,
            known_overlaps=None,
        )

    def count_at(self, threshold: float | None) -> int:
        """How many have that score or more. With no threshold, all count."""
        return len(self) if threshold is None else int(np.count_nonzero(self.score >= threshold))

    @cached_property
    def overlaps(self) -> Overlaps:
        return self.known_overlaps or overlaps_with(self.labels, self.shapes, self.image)

    @cached_property
    def candidates(self) -> Overlaps:
        """The pairs that overlap enough to be a hit."""
        return self.overlaps.take(self.overlaps.iou >= HIT_IOU)

    def prepare_to_score(self) -> None:
        _ = self.overlaps

    def at_threshold(self, threshold: float) -> Detections:
        """No detection is left out, since AP needs them all. The report cuts them where it counts."""
        if threshold == self.reading.threshold:
            return self
        return replace(
            self, reading=replace(self.reading, threshold=float(threshold)), known_overlaps=self.overlaps
        )

    def count_repeats(self) -> int:
        """How many have the image, the score and the shape of an earlier one."""
        _, by_area, alike, group = self._ties
        shapes = map(self.shapes.identity, by_area[alike].tolist())
        return len(alike) - len(set(zip(group.tolist(), shapes, strict=True)))

    @cached_property
    def _ties(self) -> Ties:
        rows, tie = in_runs(first_of_each(self.score) | first_of_each(self.image))
        area = self.shapes.area[rows]
        order = np.lexsort((area, tie))
        return Ties(rows, rows[order], *in_runs(first_of_each(tie) | first_of_each(area[order])))

    def _contents(self) -> Iterator[bytes]:
        if self.whole_file is not None:
            yield from self.whole_file._contents()
            return
        # Ties in one image are in the file's order, which must not matter here.
        order, (tied, by_area, alike, group) = np.arange(len(self)), self._ties
        by_area = by_area.copy()
        by_area[alike] = by_area[alike][np.lexsort((*self.shapes.take(by_area[alike]).bounds, group))]
        order[tied] = by_area
        yield self.image.astype("<i8").tobytes()
        yield self.score.astype("<f8").tobytes()
        yield self.shapes.take(order).to_bytes()


def overlaps_with(labels: Labels, shapes: Shapes, image: Ints) -> Overlaps:
    return shapes.overlaps(image, labels.shapes, labels.image)  # type: ignore[arg-type]  # one task, one type


def rank(image: Ints, score: Floats, per_image: int = MAX_PER_IMAGE) -> tuple[Ints, Ints]:
    """The rows that count, in the order of `Detections`, and the rank of each in its image."""
    rows_per_image = np.bincount(image)
    image = image.astype(np.min_scalar_type(len(rows_per_image)))  # NumPy sorts short integers by radix
    rows = np.argsort(image, kind="stable")
    rows = rows.take(stable_order(-score.take(rows)))

    counted = rows_per_image.clip(max=per_image)
    rank_among_counted = ranges(np.zeros_like(counted), counted)
    by_image = np.argsort(image.take(rows), kind="stable")
    rank_in_image = np.full(len(rows), -1)
    rank_in_image[by_image.take(ranges(group_starts(rows_per_image), counted))] = rank_among_counted
    kept = np.flatnonzero(rank_in_image >= 0)
    return rows.take(kept), rank_in_image.take(kept)
