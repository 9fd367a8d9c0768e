"""What a model found in one image and what that cost, and the sum of it over all images."""

import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated

import msgspec
import numpy as np

from ..errors import NoDetections, Refusal
from ..geometry import Masks
from ..geometry.rle import BrokenRuns
from ..protocol import MAX_PER_IMAGE
from ..reading.limits import MAX_BYTES
from ..reading.memory import Outputs
from ..reading.row_values import RowValues
from ..reading.rows import LABEL_KIND_BY_NUMBERS, Rle

MAX_FOUND_BYTES = 16 * 2**20
YARDSTICK_MILLISECONDS = 8.0  # the unit of every stored time: never change it

# The bounds also keep out NaN.
Number = Annotated[float, msgspec.Meta(ge=-1e39, le=1e39)]
Seconds = Annotated[float, msgspec.Meta(ge=1e-9, le=1e6)]
BEST = msgspec.Meta(max_length=MAX_PER_IMAGE)


class Found(msgspec.Struct, frozen=True):
    """One image's detections, the best first. They have boxes or masks, as the task needs."""

    width: int
    height: int
    scores: Annotated[list[Number], BEST]
    boxes: Annotated[list[Annotated[list[Number], msgspec.Meta(max_length=8)]], BEST]
    masks: Annotated[list[str], BEST]  # COCO's compressed run lengths
    seconds: Seconds  # from pixels to shapes
    yardstick_seconds: Seconds  # at about the same moment
    flops: Annotated[float, msgspec.Meta(ge=0, le=1e20)]
    parameters: Annotated[int, msgspec.Meta(ge=0, le=10**15)]

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def from_bytes(cls, data: bytes, width: int, height: int) -> Found:
        """Trusts nothing: the bytes come from the process that ran the model."""
        try:
            found = msgspec.msgpack.decode(data, type=cls)
            if (found.width, found.height) == (width, height) and found._is_sound():
                return found
        except msgspec.DecodeError, BrokenRuns, UnicodeError, RecursionError:
            pass
        raise Refusal("The model's results for an image are damaged.")

    def checked_masks(self) -> Masks:
        sizes = np.tile((self.width, self.height), (len(self.masks), 1))
        return Masks.from_counts([mask.encode() for mask in self.masks], sizes)

    def _is_sound(self) -> bool:
        if self.masks:
            return not self.boxes and len(self.checked_masks().counts) == len(self.scores)
        return len(self.boxes) == len(self.scores) and all(
            len(box) == len(self.boxes[0]) and len(box) in LABEL_KIND_BY_NUMBERS for box in self.boxes
        )


@dataclass(frozen=True)
class Cost:
    parameters: float  # in millions
    gflops: float  # the mean of the images
    milliseconds: float  # the median of the images, scaled by the yardstick

    @classmethod
    def of(cls, found: Sequence[Found]) -> Cost:
        yardsticks = statistics.median(each.seconds / each.yardstick_seconds for each in found)
        return cls(
            parameters=found[0].parameters / 1e6,
            gflops=statistics.fmean(each.flops for each in found) / 1e9,
            milliseconds=yardsticks * YARDSTICK_MILLISECONDS,
        )

    def to_dict(self) -> dict[str, float]:
        return asdict(self)


def prediction_file(names: Sequence[str], found: Sequence[Found]) -> bytes:
    """The file of a model's detections in the images of those names. It serves every task."""
    if len({len(each.boxes[0]) if each.boxes else 0 for each in found if each.scores}) > 1:
        raise Refusal("The model gives one kind of shape for some images, and another for others.")
    boxes = [box for each in found for box in each.boxes]
    masks = [Rle((each.height, each.width), mask) for each in found for mask in each.masks]
    if not boxes and not masks:
        raise NoDetections(
            "The model found nothing in any image. Check that its graph does its own normalisation, "
            "and that any score threshold in it is low."
        )
    image = RowValues[int | str].of(
        name for name, each in zip(names, found, strict=True) for _ in each.scores
    )
    scores = np.array([score for each in found for score in each.scores])
    data = Outputs(image, scores, np.array(boxes) if boxes else None, masks or None).to_json()
    if len(data) > MAX_BYTES:
        raise Refusal(f"The model's predictions are over the limit of {MAX_BYTES >> 20} MB.")
    return data
