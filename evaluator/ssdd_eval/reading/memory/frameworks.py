"""Takes apart what a model returns for one image. Each kind of object is known here, and nowhere else."""

import operator
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from ...geometry.quads import rotated_corners
from ..rows import Numbering
from .masks import from_letterbox
from .values import as_array, field, shape_of

# Names of keys or attributes, in order of preference.
IMAGE = (
    *("file_name", "filename", "img_path", "image_path", "path", "image_name"),
    *("image_id", "img_id", "image", "name"),
)
INSTANCES = ("pred_instances", "instances")  # in an MMDetection sample, and in Detectron2's output
SCORES = ("scores", "confidence")
BOXES = ("boxes", "bboxes", "pred_boxes", "xyxy")
MASKS = ("masks", "pred_masks", "mask")
LABELS = ("labels", "pred_classes", "class_id")

WIDEST_TABLE = 10  # eight corner coordinates, a score and a class
# By an array's count of columns, how many are coordinates. Then come the score, and perhaps the class.
COORDINATES = {5: 4, 6: 4, 9: 8, 10: 8}
ROTATED_COORDINATES = COORDINATES | {6: 5, 7: 5}
COLUMNS = (
    "An array's columns are x1, y1, x2, y2, or for the task rbox cx, cy, w, h, angle or four corners; "
    "then the score, and then the class if there is one"
)


class Sought(NamedTuple):
    """What to take, where an object holds several shapes or an array could be read in two ways."""

    rotated: bool = False
    masks: bool = False


SOUGHT = {"bbox": Sought(), "rbox": Sought(rotated=True), "segm": Sought(masks=True)}  # by label kind


class Parts(NamedTuple):
    """One image's detections, as the framework holds them."""

    scores: Any
    boxes: Any = None
    masks: Any = None
    labels: Any = None
    numbering: Numbering = "positions"
    is_table: bool = False  # so what the columns are was assumed


def take_apart(outputs: Any, sought: Sought) -> Parts:
    """Raises ValueError, or whatever a strange object does."""
    if outputs is None:  # YOLOX's, where it finds nothing
        return Parts(())
    if isinstance(outputs, list | tuple):
        return _from_sequence(outputs, sought)
    if hasattr(outputs, "orig_shape"):
        return _from_ultralytics(outputs, sought)
    if hasattr(outputs, "shape"):
        return _from_table(outputs, sought)
    instances = field(outputs, INSTANCES)
    return _from_fields(outputs if instances is None else instances, sought, instances is not None)


def image_of(outputs: Any) -> Any:
    """The name or the id that the outputs carry, or None."""
    values = (field(outputs, [name]) for name in IMAGE)
    return next((value for value in values if is_image_key(value)), None)


def is_image_key(value: Any) -> bool:
    if isinstance(value, str | bytes | PurePath | int | float):
        return True
    return hasattr(value, "item") and shape_of(value) in ((), (1,))


def image_key(name: Any) -> int | str:
    if isinstance(name, str | bytes | PurePath):
        text = name.decode() if isinstance(name, bytes) else str(name)
        return text.encode(errors="replace").decode()  # a path need not be UTF-8, but a file must
    number = as_array(name).item()
    if isinstance(number, float) and number.is_integer():
        return int(number)
    return operator.index(number)


def holds_one_image(outputs: Any) -> bool:
    """Whether it is an object or a dict with the detections of an image, and not one COCO row."""
    if isinstance(outputs, Mapping) and ("score" in outputs or "bbox" in outputs):
        return False
    return field(outputs, (*SCORES, *BOXES, *INSTANCES, "masks", "orig_shape")) is not None


def is_table(outputs: Any) -> bool:
    """Whether it is an array with a row for each detection, too narrow to be an image's pixels."""
    shape = shape_of(outputs)
    return 0 in shape or (len(shape) in (1, 2) and 1 < shape[-1] <= WIDEST_TABLE)


def _from_fields(outputs: Any, sought: Sought, is_from_framework: bool) -> Parts:
    """A dict, supervision's Detections, MMDetection's InstanceData or Detectron2's Instances."""
    scores, boxes, labels = field(outputs, SCORES), field(outputs, BOXES), field(outputs, LABELS)
    if isinstance(outputs, Mapping) and not is_from_framework:
        return Parts(scores, boxes, field(outputs, MASKS), labels, numbering="unknown")
    if scores is None and boxes is None and not isinstance(outputs, Mapping):
        raise ValueError(f"this {type(outputs).__name__} has neither boxes nor scores")
    if hasattr(outputs, "pred_boxes") and (numbers := as_array(boxes, np.float64)).shape[-1] == 5:
        # Detectron2's angles are degrees, counter-clockwise. Corners leave no doubt.
        with np.errstate(invalid="ignore", over="ignore"):  # what is not finite is refused later
            boxes = rotated_corners(numbers * [1, 1, 1, 1, -np.pi / 180])
    if hasattr(outputs, "class_id"):  # supervision keeps these two apart
        labels = outputs.data.get("class_name", labels)
        boxes = outputs.data.get("xyxyxyxy", boxes) if sought.rotated else boxes
    if not sought.masks and boxes is not None:
        return Parts(scores, boxes, None, labels)
    return Parts(field(outputs, ("mask_scores", *SCORES)), boxes, field(outputs, MASKS), labels)


def _from_ultralytics(results: Any, sought: Sought) -> Parts:
    """Its Results, or their `boxes` or `obb` alone."""
    found = results if hasattr(results, "conf") else field(results, ("obb", "boxes"))
    if found is None:
        raise ValueError("they have no boxes, so they are not a detector's")
    labels = as_array(found.cls, np.int64).tolist()
    if names := getattr(results, "names", None):
        labels = [names[label] for label in labels]
    masks = None
    if sought.masks and getattr(results, "masks", None) is not None:
        masks = as_array(results.masks.data)
        if masks.shape[1:] != tuple(results.orig_shape):  # as they are without retina_masks=True
            return Parts(found.conf, found.xyxy, from_letterbox(masks, *results.orig_shape), labels)
    return Parts(found.conf, field(found, ("xyxyxyxy", "xyxy")), masks, labels)


def _from_sequence(outputs: list[Any] | tuple[Any, ...], sought: Sought) -> Parts:
    if not outputs:
        return Parts(())
    first = outputs[0]
    if len(outputs) == 1 and holds_one_image(first):  # a batch of one image
        return take_apart(first, sought)
    if _is_by_class(outputs):
        return _from_classes(outputs, None, sought)
    if len(outputs) == 2 and isinstance(first, list) and _is_by_class(first):
        return _from_classes(first, outputs[1], sought)
    shape = shape_of(first)
    if len(shape) == 1 and shape[0] in ROTATED_COORDINATES:
        return _from_table(outputs, sought)
    boxes, scores, masks = [*outputs, None, None][:3]
    return Parts(scores, boxes, masks)


def _is_by_class(items: list[Any] | tuple[Any, ...]) -> bool:
    """MMDetection 2 and MMRotate 0.3 give an array for each class, and perhaps a list of masks for each."""
    widths = {getattr(item, "shape", ())[1:] for item in items}
    return len(widths) == 1 and widths.pop() in [(width,) for width in ROTATED_COORDINATES]


def _from_classes(tables: Any, masks: Any, sought: Sought) -> Parts:
    parts = _from_table(np.concatenate([as_array(table, np.float64) for table in tables]), sought)
    if len(tables) > 1:
        parts = parts._replace(labels=np.repeat(np.arange(len(tables)), [len(table) for table in tables]))
    if masks is not None and sought.masks:
        parts = parts._replace(masks=[mask for of_class in masks for mask in of_class])
    return parts


def _from_table(given: Any, sought: Sought) -> Parts:
    table = np.atleast_2d(as_array(given, np.float64))
    if not table.size:
        return Parts(())
    coordinates = (ROTATED_COORDINATES if sought.rotated else COORDINATES).get(table.shape[-1])
    if table.ndim != 2 or coordinates is None:
        raise ValueError(f"they are an array of the shape {table.shape}. {COLUMNS}")
    labels = table[:, -1] if table.shape[1] > coordinates + 1 else None
    if labels is not None and (labels != labels.round()).any():
        raise ValueError(f"the last of their {table.shape[1]} columns is not a class. {COLUMNS}")
    return Parts(table[:, coordinates], table[:, :coordinates], None, labels, is_table=True)
