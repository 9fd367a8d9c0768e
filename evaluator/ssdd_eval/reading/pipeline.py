"""The steps from bytes to detections, the same behind the command, the form and the API."""

from ..arrays import Floats
from ..datasets.model import Dataset
from ..detections import Detections, Reading, rank
from ..errors import Refusal
from ..geometry import Shapes
from ..protocol import TASKS
from . import evidence
from .archives import Member, unpack
from .cautions import cautions
from .checks import check_nearby, check_numbers, check_rows, check_sides
from .conventions import ANGLES, BOX_FORMATS, MEANINGS, to_shapes, usual_angle
from .formats import recognise
from .formats.coco_json import read_id_map
from .images import ImageIndex, locate
from .limits import MAX_MEMBERS
from .masks import read_masks
from .rows import Rows
from .sources import File, Source, to_file
from .wording import quote


def read_predictions(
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
    """
    for option, value, choices in (
        ("task", task, TASKS),
        ("box format", box_format, BOX_FORMATS),
        ("angle", angle, ANGLES),
    ):
        if value and value not in choices:
            raise Refusal(f"The {option} {quote(value)} is not one of {', '.join(choices)}.")
    labels, index = dataset.labels(task), ImageIndex(dataset.test)
    # A label folder has a file an image, and macOS zips a shadow beside each.
    members = unpack(to_file(source), max(MAX_MEMBERS, 3 * len(dataset.test.names)))
    form, members = recognise(members, index, reading.format if reading else None)
    rows = form.parse(members, task)
    check_rows(rows)
    listed = rows.listed_images if id_map is None else read_id_map(unpack(to_file(id_map), MAX_MEMBERS))
    image, image_scale = locate(rows, dataset, index, listed)
    kept, place = rank(image, rows.score)
    size = dataset.test.size.take(image[kept], axis=0)
    scale = None if image_scale is None else image_scale.take(image[kept], axis=0)

    shapes: Shapes
    if callable(rows.geometry):
        told = convention = None
        shapes, bounds = read_masks(rows, rows.geometry, kept, size, scale)
    else:
        check_numbers(rows.geometry, rows.place)
        told = {4: box_format, 5: angle}.get(rows.geometry.shape[1])
        convention = reading.convention if reading else told or _usual_convention(rows, rows.geometry)
        if convention:
            check_sides(rows.geometry, convention, rows.place)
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
    if reading is None and bounds is not None:
        if not rows.normalised:
            evidence.check_not_normalised(bounds)
        if convention and not told:
            evidence.check_convention(detections, numbers, scale, size)
        if rows.rival:
            evidence.check_rival(detections, rows.rival[0][kept], scale, rows.rival[1])
        if scale is None:
            evidence.check_not_resized(detections, bounds, size)
    detections.warnings.extend(cautions(detections, len(rows.score), dataset))
    return detections


def _usual_convention(rows: Rows, numbers: Floats) -> str | None:
    if numbers.shape[1] == 5:
        return usual_angle(numbers)
    return rows.box_format if numbers.shape[1] == 4 else None


def _describe(rows: Rows, members: list[Member], task: str, convention: str | None, scaled_back: bool) -> str:
    where = f" in {quote(members[0].name)}" if len(members) == 1 and members[0].name else ""
    details = [MEANINGS[convention]] if convention else ["four corners"] * (task == "rbox")
    details += ["normalised"] * rows.normalised + ["scaled back from the stated image sizes"] * scaled_back
    how = f" ({'; '.join(details)})" if details else ""
    return f"{rows.title}{where}: {len(rows.score):,} {TASKS[task].shapes}{how}"
