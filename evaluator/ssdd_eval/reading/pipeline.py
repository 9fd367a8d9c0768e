"""The steps from a source to detections, the same behind the command, the form and the API."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..datasets.model import Dataset, Labels
from ..detections import Detections, rank
from ..errors import NoDetections, Refusal
from ..geometry import Overlaps, Shapes
from ..predictions import Reading
from . import evidence
from .categories import rows_of_category
from .cautions import (
    IDS_OR_NAMES,
    NOTHING_FOUND,
    OTHER_IMAGES,
    coverage_warnings,
    dropped_as_withdrawn,
    ranking_warnings,
    shift_warnings,
)
from .checks import check_coordinates, check_nearby, check_rows
from .conventions import ANGLES, BOX_FORMATS, MEANINGS, Convention, check_sides, choose_convention, to_shapes
from .formats import coco_json, parse_file
from .image_index import FirstRulesIndex, ImageIndex
from .images import locate, read_id_map, same_by_current_rules, scale_from_stated_sizes
from .limits import check_count, check_size, max_rows
from .masks import read_masks
from .memory import Outputs, gather, is_in_memory
from .rows import KeptRows, ListedImage, Rows, Wanted
from .sources import File, Source, to_file
from .wording import OUTPUTS_TITLE, SHAPES, quote


class ReadShapes(NamedTuple):
    """The shapes of the kept rows, and what the checks on the file need to know of them."""

    shapes: Shapes
    bounds: Floats | None  # as written, before clipping to the image; None if there is RLE among them
    overlaps: Overlaps | None = None  # of masks, which are measured as they are checked
    numbers: Floats | None = None  # of boxes, as written
    convention: Convention | None = None


def read_detections(
    source: Source,
    dataset: Dataset,
    label_kind: str,
    *,
    box_format: str | None = None,
    angle: str | None = None,
    id_map: File | None = None,
    reading: Reading | None = None,
    ranked: bool = True,
) -> Detections:
    """Reads and checks detections, or raises `Refusal` with the cause, where it lies, and the fix.

    With the `reading` of an earlier call, the file is read that way again and no other is considered.
    An empty file is refused, since it is usually a mistake. Empty outputs in memory are a result.
    A caller that does not rank the detections by score says so with `ranked`, and gets no warnings on that.
    """
    _check_choice("box format", box_format, BOX_FORMATS)
    _check_choice("angle", angle, ANGLES)
    if reading:  # the count of numbers in a row decides which of the two is used
        box_format = angle = reading.convention
    index_class = FirstRulesIndex if reading and reading.image_rules == 1 else ImageIndex
    index = index_class.of_test_split(dataset)
    wanted = Wanted(label_kind, max_rows(len(index.names), dataset.max_detections))
    try:
        format_name, rows = _read_rows(source, wanted, index, reading)
    except NoDetections:
        if not is_in_memory(source):
            raise
        empty = Reading(coco_json.NAME, None, f"{OUTPUTS_TITLE}: no {SHAPES[label_kind]}")
        return _no_detections(dataset, label_kind, empty, [])

    of_category, warnings = rows_of_category(rows, dataset.category)
    listed = rows.listed_images if id_map is None else read_id_map(id_map)
    image, image_mix_up = locate(rows.images, rows.where, dataset, index, listed)
    image_scale = _image_scale(rows, listed, dataset, index)
    warnings += _image_warnings(image, rows, listed, dataset, index)
    is_on_test_image = image < len(dataset.test.names)
    on_test_images = np.flatnonzero(
        is_on_test_image if of_category is None else is_on_test_image & of_category
    )
    if not len(on_test_images):
        if reading:
            return _no_detections(dataset, label_kind, reading, warnings)
        raise Refusal("All of the file's detections are on images that were withdrawn from the test split.")

    kept = _keep_best(on_test_images, image, rows.score, image_scale, dataset)
    read = _read_shapes(rows, kept, dataset.labels(label_kind), box_format, angle)
    detections = Detections(
        label_kind,
        dataset.labels(label_kind),
        dataset.label_hash(label_kind),
        kept.image,
        rows.score[kept.row],
        kept.rank_in_image,
        read.shapes,
        reading or _describe(format_name, rows, kept, read, label_kind),
        per_image=dataset.max_detections,
        best_dropped_score=_best_dropped(rows.score, on_test_images, kept),
        known_overlaps=read.overlaps,
    )
    if reading is None:
        if image_mix_up:
            evidence.check_images(detections, image_mix_up.values[kept.row], image_mix_up.message)
        _check_coordinates_fit(detections, rows, kept, read)
        if read.convention and read.numbers is not None and not dataset.has_test_labels:
            evidence.check_not_corners(read.numbers, read.convention)
    if image_mix_up and not dataset.has_test_labels:
        warnings.append(IDS_OR_NAMES)
    warnings += coverage_warnings(detections, dataset)
    if ranked:
        warnings += ranking_warnings(detections, rows.score[on_test_images])
        warnings += shift_warnings(detections)
    detections.warnings.extend(warnings)
    return detections


def _check_choice(what: str, value: str | None, choices: dict[str, str]) -> None:
    if value and value not in choices:
        raise Refusal(f"The {what} {quote(value)} is not one of {', '.join(choices)}.")


def _read_rows(
    source: Source, wanted: Wanted, index: ImageIndex, reading: Reading | None
) -> tuple[str, Rows]:
    """The name of the format, and the rows."""
    gathered = gather(source, wanted.label_kind) if is_in_memory(source) else to_file(source)
    if isinstance(gathered, Outputs):
        check_count(len(gathered.score), wanted.max_rows)
        format_name, rows = coco_json.NAME, gathered.to_rows(wanted.label_kind)
    else:
        check_size(len(gathered))
        format_name, rows = parse_file(gathered, wanted, index, reading.format if reading else None)
    check_rows(rows)
    return format_name, rows


def _image_scale(
    rows: Rows, listed: Sequence[ListedImage], dataset: Dataset, index: ImageIndex
) -> Floats | None:
    """For each test image, the factors that take the file's x and y to its pixels."""
    if rows.normalised:
        return dataset.test.size.astype(float)
    return scale_from_stated_sizes(listed, dataset, index)


def _image_warnings(
    image: Ints, rows: Rows, listed: Sequence[ListedImage], dataset: Dataset, index: ImageIndex
) -> list[str]:
    warnings = []
    withdrawn = image[image >= len(dataset.test.names)]
    if len(withdrawn):
        warnings.append(dropped_as_withdrawn(withdrawn, index.names))
    if isinstance(index, FirstRulesIndex) and not same_by_current_rules(image, rows, dataset, listed):
        warnings.append(OTHER_IMAGES)
    return warnings


def _keep_best(
    candidates: Ints, image: Ints, score: Floats, image_scale: Floats | None, dataset: Dataset
) -> KeptRows:
    order, rank_in_image = rank(image[candidates], score[candidates], dataset.max_detections)
    row = candidates[order]
    kept_image = image[row]
    scale = None if image_scale is None else image_scale.take(kept_image, axis=0)
    return KeptRows(row, kept_image, rank_in_image, dataset.test.size.take(kept_image, axis=0), scale)


def _best_dropped(score: Floats, candidates: Ints, kept: KeptRows) -> float:
    is_dropped = np.zeros(len(score), bool)
    is_dropped[candidates] = True
    is_dropped[kept.row] = False
    return float(score.max(where=is_dropped, initial=-np.inf))


def _read_shapes(
    rows: Rows, kept: KeptRows, labels: Labels, box_format: str | None, angle: str | None
) -> ReadShapes:
    if callable(rows.geometry):
        return ReadShapes(*read_masks(rows, rows.geometry, kept, labels))
    check_coordinates(rows.geometry, rows.where)
    convention = choose_convention(rows.geometry, rows.box_format, box_format, angle)
    if convention:
        check_sides(rows.geometry, convention, rows.where)
    numbers = rows.geometry.take(kept.row, axis=0)
    boxes = to_shapes(numbers, convention.used if convention else None, kept.scale)
    check_nearby(boxes.bounds, kept.image_size, lambda box: rows.where(int(kept.row[box])), rows.normalised)
    return ReadShapes(boxes, boxes.bounds, numbers=numbers, convention=convention)


def _check_coordinates_fit(detections: Detections, rows: Rows, kept: KeptRows, read: ReadShapes) -> None:
    """Refuses a file whose coordinates evidently mean something else than they were read as."""
    if read.bounds is None:
        return
    if not rows.normalised:
        evidence.check_not_normalised(read.bounds)
    if read.convention and read.numbers is not None:
        evidence.check_convention(detections, read.numbers, read.convention, kept)
    if rows.mix_up:
        evidence.check_numbers(detections, rows.mix_up.values[kept.row], kept.scale, rows.mix_up.message)
    if kept.scale is None:
        evidence.check_not_resized(detections, read.bounds, kept.image_size)
    elif not rows.normalised:
        evidence.check_stated_sizes(detections, read.bounds, kept.scale)


def _describe(format_name: str, rows: Rows, kept: KeptRows, read: ReadShapes, label_kind: str) -> Reading:
    details = []
    if read.convention:
        details.append(MEANINGS[read.convention.used])
    elif read.numbers is not None:
        details.append("four corners")
    if rows.normalised:
        details.append("normalised")
    elif kept.scale is not None:
        details.append("scaled back from the stated image sizes")
    description = f"{rows.title}: {len(rows.score):,} {SHAPES[label_kind]}"
    if details:
        description += f" ({'; '.join(details)})"
    return Reading(format_name, read.convention.used if read.convention else None, description)


def _no_detections(dataset: Dataset, label_kind: str, reading: Reading, warnings: list[str]) -> Detections:
    labels, none = dataset.labels(label_kind), np.zeros(0, np.int64)
    return Detections(
        label_kind,
        labels,
        dataset.label_hash(label_kind),
        none,
        np.zeros(0),
        none,
        labels.shapes.take(none),
        reading,
        [*warnings, NOTHING_FOUND],
        per_image=dataset.max_detections,
    )
