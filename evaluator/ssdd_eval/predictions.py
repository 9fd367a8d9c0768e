"""What the predictions of every task have, once they have been read and checked."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from .errors import SSDDError


@dataclass(frozen=True)
class Reading:
    """How a file was read. Given back to `read_predictions`, it reads the file alike, with no guessing.

    Example:
        >>> stored = ssdd_eval.read_predictions("predictions.json", demo, "bbox").reading.to_dict()
        >>> reading = ssdd_eval.Reading.from_dict(stored)
        >>> ssdd_eval.read_predictions("predictions.json", demo, "bbox", reading=reading).reading == reading
        True
    """

    format: str
    convention: str | None  # a box format or an angle, where the file's numbers need one
    description: str
    image_rules: int = 2  # by which names and ids are tied to images; see `FirstRulesIndex`
    threshold: float | None = None  # the score at which the predictions are cut, if one was set

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Reading:
        return cls(**{"image_rules": 1, **stored})  # readings under the first rules do not name them


class Predictions(ABC):
    """What `read_predictions` returns. Each kind of task has a subclass, which adds what was predicted.

    Example:
        >>> predictions = ssdd_eval.read_predictions("predictions.json", demo, "bbox")
        >>> predictions.warnings
        ['Only 28 of the 30 test images have detections...']
    """

    task: str
    label_hash: str  # of the labels that they were read against
    reading: Reading
    warnings: list[str]

    @cached_property
    def digest(self) -> str:
        """Hex SHA-256 of what was predicted, however the file was packed. Equal digests are one run."""
        digest = hashlib.sha256()
        for part in self._contents():
            digest.update(len(part).to_bytes(8, "little"))
            digest.update(part)
        return digest.hexdigest()

    @abstractmethod
    def _contents(self) -> Iterator[bytes]:
        """All that was predicted, in a form that does not depend on the file or the machine."""

    def at_threshold(self, threshold: float) -> Predictions:
        if threshold != self.reading.threshold:
            raise SSDDError("These predictions were read at another threshold. Read the file again.")
        return self

    def prepare_to_score(self) -> None:  # noqa: B027  # not every task has such work
        """Does at once any part of scoring whose cost grows with the file. The results are kept."""
