"""What a prediction file holds, once it has been read and checked."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .arrays import Floats, Ints, first_of_each, ranges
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
    rank_in_image: Ints  # 0 for the best of its image
    shapes: Shapes
    reading: Reading
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.score)

    @cached_property
    def overlaps(self) -> Overlaps:
        return overlaps_with(self.labels, self.shapes, self.image)

    def prepare_to_score(self) -> None:
        _ = self.overlaps


def overlaps_with(labels: Labels, shapes: Shapes, image: Ints) -> Overlaps:
    return shapes.overlaps(image, labels.shapes, labels.image)  # type: ignore[arg-type]  # one task, one type


def rank(image: Ints, score: Floats) -> tuple[Ints, Ints]:
    """The rows that count, in scoring order, and the place of each in its image."""
    # Sorting one packed integer key is several times quicker than a stable sort on three keys.
    count, per_image = len(score), np.bincount(image)
    by_score = np.argsort(-score)
    level = np.cumsum(first_of_each(score[by_score]))
    order = np.sort((level * len(per_image) + image[by_score]) * count + by_score) % count
    by_image = np.sort(image[order] * count + np.arange(count)) % count
    place = np.empty(count, np.int64)
    place[by_image] = ranges(np.zeros_like(per_image), per_image)
    counted = place < MAX_PER_IMAGE
    return order[counted], place[counted]
