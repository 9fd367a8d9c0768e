"""What a prediction file holds, once it has been read and checked."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Floats, Ints, first_of_each, ranges
from .datasets.model import Labels
from .geometry import Overlaps, Shapes
from .protocol import MAX_PER_IMAGE


@dataclass(frozen=True)
class Reading:
    """How a file was read. Given back to `read_predictions`, it reads the file alike, with no guessing."""

    format: str
    convention: str | None  # a box format or an angle, where the file's numbers need one
    description: str
    image_rules: int = 2  # by which names and ids are tied to images; see `FirstRulesIndex`

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Reading":
        return cls(**{"image_rules": 1, **stored})


@dataclass(frozen=True, eq=False)
class Detections:
    """The detections that count, best score first. Ties fall by image, then by order in the file."""

    task: str
    labels: Labels
    label_hash: str
    image: Ints
    score: Floats
    place: Ints  # 0 for the best of its image
    shapes: Shapes
    reading: Reading
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.score)

    @cached_property
    def overlaps(self) -> Overlaps:
        return overlaps_with(self.labels, self.shapes, self.image)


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
