"""A model's detections in all images, as checked columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats
from ...errors import Refusal
from ..checks import check_finite
from ..formats import coco_json
from ..row_values import RowValues
from ..rows import LABEL_KIND_BY_NUMBERS, Category, ImageKeys, MaskParser, Numbering, Rle, Rows
from ..wording import OUTPUTS_TITLE, no_detections, quote, where_in_outputs
from .frameworks import COLUMNS, SOUGHT, Parts, image_key, take_apart
from .masks import MaskEncoder
from .values import as_array

ACCEPTED = (
    'Give {"boxes": N×4, "scores": N, "masks": N×height×width} with boxes or masks or both, an N×5 array, '
    "or what Ultralytics, supervision, MMDetection, MMRotate or Detectron2 returns."
)


@dataclass(frozen=True, eq=False)
class Outputs:
    """Scoring and uploading both start from these."""

    image: RowValues[int | str]  # a COCO id or a name
    score: Floats
    boxes: Floats | None = None
    masks: list[Rle] | None = None
    categories: Sequence[Category | None] = ()
    numbering: Numbering = "unknown"
    has_coco_boxes: bool = False  # with sides in place of the second corner

    def __post_init__(self) -> None:
        # JSON cannot hold NaN, so it is refused here, alike for scoring and for uploading.
        check_finite(self.score, partial(where_in_outputs, self.image))
        if self.boxes is not None:
            check_finite(self.boxes, partial(where_in_outputs, self.image))

    @classmethod
    def of(cls, named: Iterable[tuple[Any, Any]], label_kind: str) -> Outputs:
        """From each image's name or id, and its outputs."""
        masks = MaskEncoder()
        every = [_read_image(name, outputs, label_kind, masks) for name, outputs in named]
        _check_once_each(every)
        found = [each for each in every if len(each.score)]
        if not found:
            return cls(RowValues.of([]), np.zeros(0))
        _check_alike(found)

        image = RowValues.repeating([each.image for each in found], [len(each.score) for each in found])
        categories: list[Category | None] = []
        if any(each.categories for each in found):
            for each in found:
                categories += each.categories or [None] * len(each.score)
        score = np.concatenate([each.score for each in found])
        box_parts = [each.boxes for each in found if each.boxes is not None]
        boxes = np.concatenate(box_parts) if box_parts else None
        if found[0].is_table and boxes is not None:
            _check_score_column(score, boxes, found[0].image)
        return cls(image, score, boxes, masks.encoded() or None, categories, found[0].numbering)

    @classmethod
    def of_coco_array(cls, table: Floats) -> Outputs:
        """Raises ValueError if the first column does not hold ids, or the last one categories."""
        ids, categories = _whole(table[:, 0]), _whole(table[:, 6])
        if ids.dtype.kind != "i" or categories.dtype.kind != "i":
            raise ValueError
        score, boxes = table[:, 5].copy(), table[:, 1:5].copy()  # each later pass is faster on a copy
        return cls(
            RowValues.of_array(ids), score, boxes, None, categories.tolist(), "ids", has_coco_boxes=True
        )

    def to_rows(self, label_kind: str) -> Rows:
        """The same rows as `coco_json.parse` makes of `to_json()`."""
        if not self.image:
            raise no_detections()
        geometries: dict[coco_json.Layout, Floats | MaskParser] = {}
        if self.boxes is not None:
            geometries[self._layout_of(self.boxes)] = self.boxes
        if (masks := self.masks) is not None:
            geometries[coco_json.MASKS] = lambda rows: (masks[row] for row in rows)
        layout = coco_json.choose_layout(geometries, label_kind)
        return Rows(
            title=OUTPUTS_TITLE,
            where=partial(where_in_outputs, self.image),
            images=ImageKeys(
                self.image, file_names={key for key in self.image.distinct if isinstance(key, str)}
            ),
            score=self.score,
            geometry=geometries[layout],
            categories=self.categories,
            numbering=self.numbering,
            box_format=layout.box_format,
        )

    def to_json(self) -> bytes:
        """Each number is written with all its digits, so that it is read back exactly."""
        rows: list[dict[str, Any]] = [
            {"file_name" if isinstance(image, str) else "image_id": image, "score": score}
            for image, score in zip(self.image.tolist(), self.score.tolist(), strict=True)
        ]
        columns: dict[str, Sequence[Any]] = {}
        if self.boxes is not None:
            columns[self._layout_of(self.boxes).key] = self.boxes.tolist()
        if self.masks is not None:
            columns[coco_json.MASKS.key] = self.masks
        if self.categories:
            columns["category_id"] = self.categories
        for key, column in columns.items():
            for row, value in zip(rows, column, strict=True):
                row[key] = value
        return coco_json.outputs_document(rows, self.numbering)

    def _layout_of(self, boxes: Floats) -> coco_json.Layout:
        return coco_json.COCO_BOXES if self.has_coco_boxes else coco_json.OUTPUT_BOXES[boxes.shape[1]]


class ImageOutputs(NamedTuple):
    """A model's detections in one image."""

    image: int | str
    score: Floats
    boxes: Floats | None
    has_masks: bool
    categories: list[Category] | None
    numbering: Numbering
    is_table: bool

    def describe_shapes(self) -> str:
        shapes = [] if self.boxes is None else [f"boxes of {self.boxes.shape[1]} numbers"]
        return " and ".join([*shapes, "masks"] if self.has_masks else shapes)


def _read_image(name: Any, outputs: Any, label_kind: str, masks: MaskEncoder) -> ImageOutputs:
    try:
        return _to_columns(image_key(name), take_apart(outputs, SOUGHT[label_kind]), masks)
    except (TypeError, ValueError, OverflowError, AttributeError, LookupError) as error:
        raise _unreadable(name, str(error)) from None


def _unreadable(name: Any, cause: str) -> Refusal:
    advice = "" if cause.endswith(COLUMNS) else f" {ACCEPTED}"
    return Refusal(
        f"In `predictions`, the outputs for the image {quote(name)} cannot be read: {cause}.{advice}"
    )


def _to_columns(image: int | str, parts: Parts, masks: MaskEncoder) -> ImageOutputs:
    boxes = None if parts.boxes is None else _boxes(parts.boxes)
    if parts.scores is None and (boxes is None or len(boxes)):
        raise ValueError("there are no scores")
    score = as_array(() if parts.scores is None else parts.scores, np.float64).ravel()
    mask_count = None if parts.masks is None else masks.add(parts.masks)
    categories = None if parts.labels is None else _categories(parts.labels)
    if len(score) and boxes is None and mask_count is None:
        raise ValueError("there are neither boxes nor masks")
    box_count, label_count = (None if column is None else len(column) for column in (boxes, categories))
    for key, count in (("boxes", box_count), ("masks", mask_count), ("labels", label_count)):
        if count not in (None, len(score)):
            raise ValueError(f"the {key} and the scores differ in length ({count} and {len(score)})")
    return ImageOutputs(
        image, score, boxes, mask_count is not None, categories, parts.numbering, parts.is_table
    )


def _boxes(given: Any) -> Floats:
    boxes = as_array(given, np.float64)
    if not boxes.size:
        return np.zeros((0, 4))
    boxes = boxes.reshape(len(boxes) if boxes.ndim > 1 else 1, -1)
    if boxes.shape[1] not in LABEL_KIND_BY_NUMBERS:
        raise ValueError(f"a box has {boxes.shape[1]} numbers, and not 4, or 5 or 8 if it is rotated")
    return boxes


def _categories(given: Any) -> list[Category]:
    labels = as_array(given).ravel()
    if labels.dtype.kind in "OSTU":
        return [str(label).encode(errors="replace").decode() for label in labels.tolist()]
    if labels.dtype.kind not in "iu":
        labels = _whole(labels.astype(np.float64))
    if labels.dtype.kind == "f":
        raise ValueError("the labels are neither whole numbers nor names")
    return labels.tolist()


def _whole(numbers: Floats) -> np.ndarray:
    """As integers, if they all are."""
    with np.errstate(invalid="ignore"):
        whole = numbers.astype(np.int64)
    return whole if (whole == numbers).all() else numbers


def _check_once_each(every: Sequence[ImageOutputs]) -> None:
    for image, count in Counter(each.image for each in every).most_common(1):
        if count > 1:
            raise Refusal(
                f"`predictions` has {count} outputs for the image {quote(image)}. Give each image once. "
                "If the model got arrays and so does not know the names, give dict(zip(names, outputs))."
            )


def _check_alike(found: Sequence[ImageOutputs]) -> None:
    first, shapes = found[0].image, found[0].describe_shapes()
    for other in found:
        if other.describe_shapes() != shapes:
            raise Refusal(
                f"In `predictions`, the image {quote(other.image)} has {other.describe_shapes()}, but "
                f"{quote(first)} has {shapes}. Give every image the same kind of outputs."
            )


def _check_score_column(score: Floats, boxes: Floats, first_image: int | str) -> None:
    """Refuses arrays whose score is evidently a class or a coordinate."""
    is_class = not score.any()
    is_first = len(score) > 1 and score.max() > 1 and boxes[:, 0].min() >= 0 and boxes[:, 0].max() <= 1
    if is_class or is_first:
        raise _unreadable(first_image, f"column {boxes.shape[1] + 1} does not hold scores. {COLUMNS}")
