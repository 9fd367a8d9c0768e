"""The ships that a detector found, once its file has been read and checked."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .arrays import Bools, Floats, Ints, first_of_each, group_starts, ranges, sort_stably
from .datasets.model import Labels
from .geometry import Overlaps, Shapes
from .predictions import Predictions, Reading
from .protocol import MAX_PER_IMAGE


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
        )

    def count_at(self, threshold: float | None) -> int:
        """How many have that score or more. With no threshold, all count."""
        return len(self) if threshold is None else int(np.count_nonzero(self.score >= threshold))

    @cached_property
    def overlaps(self) -> Overlaps:
        return overlaps_with(self.labels, self.shapes, self.image)

    def prepare_to_score(self) -> None:
        _ = self.overlaps

    def at_threshold(self, threshold: float) -> Detections:
        """No detection is left out, since AP needs them all. The report cuts them where it counts."""
        if threshold == self.reading.threshold:
            return self
        return replace(self, reading=replace(self.reading, threshold=float(threshold)))

    def _contents(self) -> Iterator[bytes]:
        if self.whole_file is not None:
            yield from self.whole_file._contents()
            return
        # Ties in one image are in the file's order, which must not matter here.
        tie = np.cumsum(first_of_each(self.score) | first_of_each(self.image))
        order, tied = np.arange(len(self)), np.flatnonzero(np.bincount(tie)[tie] > 1)
        shapes = self.shapes.take(tied)
        order[tied] = tied[np.lexsort((*shapes.bounds, shapes.area, tie[tied]))]
        yield self.image.astype("<i8").tobytes()
        yield self.score.astype("<f8").tobytes()
        yield self.shapes.take(order).to_bytes()


def overlaps_with(labels: Labels, shapes: Shapes, image: Ints) -> Overlaps:
    return shapes.overlaps(image, labels.shapes, labels.image)  # type: ignore[arg-type]  # one task, one type


def rank(image: Ints, score: Floats, per_image: int = MAX_PER_IMAGE) -> tuple[Ints, Ints]:
    """The rows that count, in the order of `Detections`, and the rank of each in its image."""
    rows_per_image = np.bincount(image)
    by_score = np.argsort(-score)
    score_rank = np.empty(len(score), np.int64)  # equal scores have the same
    score_rank[by_score] = np.cumsum(first_of_each(score[by_score]))
    _, by_image = sort_stably(image * (len(score) + 1) + score_rank)

    counted = rows_per_image.clip(max=per_image)
    rank_in_image = ranges(np.zeros_like(counted), counted)
    rows = by_image[np.repeat(group_starts(rows_per_image), counted) + rank_in_image]
    _, order = sort_stably(score_rank[rows])
    return rows[order], rank_in_image[order]
