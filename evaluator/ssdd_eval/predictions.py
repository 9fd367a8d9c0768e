"""What the predictions of every task have, once they have been read and checked."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Reading:
    """How a file was read. Given back to `read_predictions`, it reads the file alike, with no guessing."""

    format: str
    convention: str | None  # a box format or an angle, where the file's numbers need one
    description: str
    image_rules: int = 2  # by which names and ids are tied to images; see `FirstRulesIndex`
    threshold: float | None = None  # the score under which the file's rows were left out, if any

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Reading":
        return cls(**{"image_rules": 1, **stored})


class Predictions:
    """Each kind of task has a subclass, which adds what was predicted."""

    task: str
    label_hash: str  # of the labels that they were read against
    reading: Reading
    warnings: list[str]

    def prepare_to_score(self) -> None:
        """Does at once any part of scoring whose cost grows with the file. The results are kept."""
