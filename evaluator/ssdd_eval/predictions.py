"""What the predictions of every task have, once they have been read and checked."""

from dataclasses import asdict, dataclass
from typing import Any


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
    threshold: float | None = None  # the score under which the file's rows were left out, if any

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Reading":
        return cls(**{"image_rules": 1, **stored})  # readings under the first rules do not name them


class Predictions:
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

    def prepare_to_score(self) -> None:
        """Does at once any part of scoring whose cost grows with the file. The results are kept."""
