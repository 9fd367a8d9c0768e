"""The steps from bytes to detections, the same behind the command, the form and the API."""

from typing import Any

import numpy as np

from ..arrays import Floats
from ..datasets.model import Dataset
from ..detections import Detections, Reading, rank
from ..errors import NoDetections, Refusal
from ..geometry import Shapes
from ..protocol import TASKS
from . import evidence
from .archives import Member, unpack
from .cautions import NOTHING_FOUND, OTHER_IMAGES, cautions, dropped_as_withdrawn
from .checks import check_nearby, check_numbers, check_rows, check_sides
from .conventions import ANGLES, BOX_FORMATS, MEANINGS, to_shapes, usual_angle
from .formats import coco_json, holds_detections, png_masks, recognise
from .image_index import FirstRulesIndex, ImageIndex
from .images import locate, same_by_current_rules
from .limits import MAX_MEMBERS, max_members
from .masks import read_masks
from .memory import is_pixel_maps
from .rows import Rows
from .sources import File, Source, is_in_memory, to_file
from .wording import SHAPES, WrongShapes, quote


def read_predictions(source: Source, dataset: Dataset, task: str, **options: Any) -> Detections:
    if task not in TASKS:
        raise Refusal(f"The task {quote(task)} is not one of {', '.join(TASKS)}.")
    try:
        return read_detections(source, dataset, task, **options)
    except WrongShapes as wrong:
        right = {"png": "semantic"}.get(wrong.holds, wrong.holds)
        raise Refusal(
            f"{wrong}, but the task {task} scores {SHAPES[task]}. "
            f'Submit it to the task {right} (`task="{right}"`).'
        ) from None


def read_detections(
    source: Source,
    dataset: Dataset,
    task: str,
    *,
    box_format: str | None = None,
    angle: str | None = None,
    id_map: File | None = None,
    reading: Reading | None = None,
) -> Detections:
    """Reads and checks predictions, or raises `Refusal` with the cause, the place and the fix.

    With the `reading` of an earlier call, the file is read that way again and no other is considered.
    An empty file is refused, since it is usually a mistake. Empty outputs in memory are a result.
    """
    for option, value, choices in (
        ("box format", box_format, BOX_FORMATS),
        ("angle", angle, ANGLES),
    ):
        if value and value not in choices:
            raise Refusal(f"The {option} {quote(value)} is not one of {', '.join(choices)}.")
    try:
        return _read(source, dataset, task, {4: box_format, 5: angle}, id_map, reading)
    except NoDetections:
        if not is_in_memory(source):
            raise
    nothing = Reading(coco_json.NAME, None, f"A model's outputs: no {SHAPES[task]}")
    return _no_detections(dataset, task, nothing, [NOTHING_FOUND])


def _read(
    source: Source,
    dataset: Dataset,
    task: str,
    stated: dict[int, str | None],
    id_map: File | None,
    reading: Reading | None,
) -> Detections:
    """`stated` has the convention that the user gave for rows of four numbers, and of five."""
    labels = dataset.labels(task)
    index = (FirstRulesIndex if reading and reading.image_rules == 1 else ImageIndex).of_test_split(dataset)
    if is_pixel_maps(source):
        raise WrongShapes("png")
    data = to_file(source)
    members = unpack(data, max_members(len(index.names)))
    if not any(map(holds_detections, members)) and png_masks(data, index):
        raise WrongShapes("png")
    form, members = recognise(members, index, reading.format if reading else None)
    rows = form.parse(members, task)
    check_rows(rows)
    listed = (
        rows.listed_images if id_map is None else coco_json.read_id_map(unpack(to_file(id_map), MAX_MEMBERS))
    )
    image, image_scale, mixed_up = locate(rows, dataset, index, listed)
    withdrawn = image >= len(dataset.test.names)
    current = np.flatnonzero(~withdrawn)
    warnings = [dropped_as_withdrawn(image[withdrawn], index.names)] if withdrawn.any() else []
    if isinstance(index, FirstRulesIndex) and not same_by_current_rules(image, rows, dataset, listed):
        warnings.append(OTHER_IMAGES)
    if not len(current):
        if reading:
            return _no_detections(dataset, task, reading, [*warnings, NOTHING_FOUND])
        raise Refusal("All of the file's detections are on images that were withdrawn from the test split.")
    ranked, place = rank(image[current], rows.score[current])
    kept = current[ranked]
    size = dataset.test.size.take(image[kept], axis=0)
    scale = None if image_scale is None else image_scale.take(image[kept], axis=0)

    shapes: Shapes
    if callable(rows.geometry):
        told = usual = convention = None
        shapes, bounds = read_masks(rows, rows.geometry, kept, size, scale)
    else:
        check_numbers(rows.geometry, rows.place)
        told = stated.get(rows.geometry.shape[1])
        usual = _usual_convention(rows, rows.geometry)
        convention = reading.convention if reading else told or usual
        if convention:
            check_sides(rows.geometry, convention, usual, rows.place)
        numbers = rows.geometry.take(kept, axis=0)
        shapes = to_shapes(numbers, convention, scale)
        bounds = shapes.bounds
        check_nearby(bounds, size.T, rows, lambda at: rows.place(int(kept[at])))

    description = _describe(
        rows, members, task, convention, scaled_back=scale is not None and not rows.normalised
    )
    read_as = reading or Reading(form.NAME, convention, description)
    detections = Detections(
        task, labels, dataset.label_hash(task), image[kept], rows.score[kept], place, shapes, read_as
    )
    if reading is None and mixed_up:
        evidence.check_images(detections, mixed_up[0][kept], mixed_up[1])
    if reading is None and bounds is not None:
        if not rows.normalised:
            evidence.check_not_normalised(bounds)
        if convention:
            evidence.check_convention(detections, numbers, scale, size, usual, stated=bool(told))
        if rows.rival:
            evidence.check_rival(detections, rows.rival[0][kept], scale, rows.rival[1])
        if scale is None:
            evidence.check_not_resized(detections, bounds, size)
        elif not rows.normalised:
            evidence.check_stated_sizes(detections, bounds, scale)
    detections.warnings.extend(warnings + cautions(detections, len(current), dataset))
    return detections


def _no_detections(dataset: Dataset, task: str, reading: Reading, warnings: list[str]) -> Detections:
    labels, none = dataset.labels(task), np.zeros(0, np.int64)
    shapes = labels.shapes.take(none)
    return Detections(
        task, labels, dataset.label_hash(task), none, np.zeros(0), none, shapes, reading, warnings
    )


def _usual_convention(rows: Rows, numbers: Floats) -> str | None:
    if numbers.shape[1] == 5:
        return usual_angle(numbers)
    return rows.box_format if numbers.shape[1] == 4 else None


def _describe(rows: Rows, members: list[Member], task: str, convention: str | None, scaled_back: bool) -> str:
    where = f" in {quote(members[0].name)}" if len(members) == 1 and members[0].name else ""
    details = [MEANINGS[convention]] if convention else ["four corners"] * (task == "rbox")
    details += ["normalised"] * rows.normalised + ["scaled back from the stated image sizes"] * scaled_back
    how = f" ({'; '.join(details)})" if details else ""
    return f"{rows.title}{where}: {len(rows.score):,} {SHAPES[task]}{how}"
