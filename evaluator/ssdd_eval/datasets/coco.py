"""COCO annotation files. The readers of other layouts hand over their labels in this form too."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from msgspec import structs

from ..errors import DatasetError
from ..geometry import Boxes, Masks, Quads
from ..geometry.quads import box_around
from ..geometry.raster import fill_coco
from .contents import LabelledImage, make_split
from .files import Files
from .model import LABEL_KINDS, Crowds, Split
from .names import FIRST_MADE_UP_ID, image_name, some

Id = Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)] | str
NUMBER_AS_TEXT = re.compile(r"0|-?[1-9][0-9]{0,17}")


class Image(msgspec.Struct):
    id: Id  # a number, once the file has been read
    file_name: str
    width: int
    height: int
    text_id: str | None = None  # the id as it was given, if that is a text


class Runs(msgspec.Struct):
    size: list[int] = []
    counts: list[int] | str = ""


class Annotation(msgspec.Struct):
    image_id: Id = 0
    category_id: int | str | None = None
    bbox: list[float] | None = None
    segmentation: list[list[float] | float] | Runs | None = None
    poly: list[float] | None = None  # a rotated box's corners
    area: float | None = None
    iscrowd: int | bool | None = 0
    bbox_mode: int | str | None = None  # Detectron2's

    @property
    def polygons(self) -> list[list[float]]:
        """Without the rings of one or two points that some converters leave, which have no pixel."""
        rings = self.segmentation if isinstance(self.segmentation, list) else []  # not run lengths
        return [ring for ring in rings if isinstance(ring, list) and len(ring) not in (0, 2, 4)]

    def has(self, kind: str) -> bool:
        return bool(getattr(self, COCO_FIELDS[kind].name))


class CocoCategory(msgspec.Struct):
    id: int | str
    name: str | int | None = None


class Document(msgspec.Struct):
    images: list[Image]
    annotations: list[Annotation]
    categories: list[CocoCategory] | None = None


class Field(NamedTuple):
    """Where an annotation has one kind of label, and how a ship or a crowd region is read from it."""

    name: str
    ship: Callable[[Annotation, LabelledImage], Sequence]
    crowd: Callable[[Annotation, LabelledImage], Sequence]


def _box(ship: Annotation, image: LabelledImage) -> Sequence[float]:
    return image.checked_box(ship.bbox or [])


def _corners(ship: Annotation, image: LabelledImage) -> Sequence[float]:
    if ship.poly or not ship.iscrowd:
        return image.checked_corners(ship.poly or [])
    return Boxes(np.array([_box(ship, image)])).outline(0)[0]


def _polygons(ship: Annotation, image: LabelledImage) -> Sequence[Sequence[float]]:
    return image.checked_polygons(ship.polygons)


def _runs(crowd: Annotation, image: LabelledImage) -> str:
    if isinstance(crowd.segmentation, Runs):
        return image.checked_runs(crowd.segmentation.size, crowd.segmentation.counts)
    rings = _polygons(crowd, image) if crowd.polygons else [_corners(crowd, image)]
    return fill_coco(rings, *image.size).decode()


COCO_FIELDS = {
    "bbox": Field("bbox", _box, _box),
    "rbox": Field("poly", _corners, _corners),
    "segm": Field("polygons", _polygons, _runs),
}


@dataclass(frozen=True)
class CocoFile:
    where: str
    images: dict[str, Image]  # by name, in the order of their ids
    annotations: list[Annotation]
    categories: Mapping[int | str, str] = field(default_factory=dict)  # the names that it gives, by id

    @property
    def ships(self) -> list[Annotation]:
        return [ship for ship in self.annotations if not ship.iscrowd]

    def labelled(self, kind: str, boxes_have_own_area: bool = False) -> dict[str, LabelledImage]:
        """By image name."""
        by_id = {
            image.id: LabelledImage(f"{self.where}, image {name}", (image.width, image.height))
            for name, image in self.images.items()
        }
        read = COCO_FIELDS[kind]
        for ship in self.annotations:
            image = by_id[ship.image_id]
            if ship.iscrowd:
                image.add_crowd(read.crowd(ship, image))
                continue
            numbers = read.ship(ship, image)
            if LABEL_KINDS[kind].has_polygons:
                image.add_ship(numbers, sum(map(ring_area, numbers)) if ship.area is None else ship.area)
            else:
                image.add_ship(numbers, None if boxes_have_own_area else ship.area)
        return dict(zip(self.images, by_id.values(), strict=True))

    def of_images(self, names: Collection[str]) -> CocoFile:
        images = {name: image for name, image in self.images.items() if name in names}
        ids = {image.id for image in images.values()}
        annotations = [ship for ship in self.annotations if ship.image_id in ids]
        return replace(self, images=images, annotations=annotations)

    def joined(self, other: CocoFile) -> CocoFile:
        """With the other file's images, which keep their ids. Those here give way where they clash."""
        own = self.of_images(self.images.keys() - other.images.keys())
        taken = {image.id for image in other.images.values()}
        used = taken.union(image.id for image in own.images.values())
        unused = (number for number in count(FIRST_MADE_UP_ID) if number not in used)
        new_id = {image.id: next(unused) if image.id in taken else image.id for image in own.images.values()}
        images = {name: structs.replace(image, id=new_id[image.id]) for name, image in own.images.items()}
        annotations = [structs.replace(ship, image_id=new_id[ship.image_id]) for ship in own.annotations]
        by_id = sorted((images | other.images).items(), key=lambda item: item[1].id)
        return CocoFile(f"{self.where} or {other.where}", dict(by_id), annotations + other.annotations)


def read_coco(files: Files, path: str) -> CocoFile:
    where = files.where(path)
    try:
        data = files.read(path).removeprefix(codecs.BOM_UTF8)
        document = msgspec.json.decode(data, type=Document, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise DatasetError(f"{where} is not a valid COCO annotation file: {error}.") from None
    for image in document.images:
        image.id = _as_number(image.id)
    for ship in document.annotations:
        ship.image_id = _as_number(ship.image_id)
        ship.category_id = None if ship.category_id is None else _as_number(ship.category_id)
    ids = [image.id for image in document.images]
    names = [image_name(image.file_name) for image in document.images]
    for what, values in (("id", ids), ("name", names)):
        if repeated := [value for value, times in Counter(values).items() if times > 1]:
            raise DatasetError(f"{where} gives more than one image the {what} {some(repeated)}.")
    if unknown := {ship.image_id for ship in document.annotations}.difference(ids):
        listed = some(sorted(unknown, key=str))
        raise DatasetError(f"{where} has ships on image ids that it does not list: {listed}.")
    if any(isinstance(id_, str) for id_ in ids):
        _number_text_ids(document)
    images = dict(sorted(zip(names, document.images, strict=True), key=lambda item: item[1].id))
    categories = {_as_number(one.id): str(one.name or one.id) for one in document.categories or ()}
    return CocoFile(where, images, document.annotations, categories)


def holds_labels(files: Files, path: str) -> bool:
    """Tells an annotation file from the predictions and settings that may be named like one."""
    data = files.read(path)
    return b'"annotations"' in data and b'"images"' in data


def _as_number(id_: int | str) -> int | str:
    return int(id_) if isinstance(id_, str) and NUMBER_AS_TEXT.fullmatch(id_) else id_


def _number_text_ids(document: Document) -> None:
    """In the order of the texts, in which pycocotools takes the images."""
    in_order = sorted((image.id for image in document.images), key=str)
    numbers = {id_: number for number, id_ in enumerate(in_order, FIRST_MADE_UP_ID)}
    for image in document.images:
        image.id, image.text_id = numbers[image.id], str(image.id)
    for ship in document.annotations:
        ship.image_id = numbers[ship.image_id]


def to_split(by_kind: Mapping[str, CocoFile], boxes_have_own_area: bool = False) -> Split:
    """Each kind of label may come from a file of its own."""
    first, *others = by_kind.values()
    for other in others:
        if list(other.images) != list(first.images):
            raise DatasetError(f"{first.where} and {other.where} list different images.")
    labelled = {kind: [*coco.labelled(kind, boxes_have_own_area).values()] for kind, coco in by_kind.items()}
    ids = [int(image.id) for image in first.images.values()]
    text_ids = [image.text_id for image in first.images.values() if image.text_id is not None]
    return make_split(list(first.images), ids, labelled, text_ids if len(text_ids) == len(ids) else ())


def crowd_fields(crowds: Crowds) -> list[dict[str, Any]]:
    """The keys that describe each region in a COCO annotation."""
    shapes, regions = crowds.shapes, []
    for row, numbers in enumerate(crowds.numbers()):
        fields = {"iscrowd": 1, "area": float(shapes.area[row])}
        if isinstance(shapes, Masks):
            runs = {"size": shapes.size[row, ::-1].tolist(), "counts": numbers}
            regions.append(
                fields | {"bbox": box_around(shapes.bounds[:, row].tolist()), "segmentation": runs}
            )
        elif isinstance(shapes, Quads):
            regions.append(fields | {"bbox": box_around(numbers), "segmentation": [numbers], "poly": numbers})
        else:
            regions.append(fields | {"bbox": numbers})
    return regions


def ring_area(ring: list[float]) -> float:
    x, y = np.reshape(ring[: len(ring) // 2 * 2], (-1, 2)).T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)
