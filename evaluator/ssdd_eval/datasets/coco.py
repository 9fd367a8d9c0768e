"""COCO annotation files."""

import codecs
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from ..errors import DatasetError
from .contents import LabelledImage
from .files import Files
from .names import image_name, some


class Image(msgspec.Struct):
    id: Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]
    file_name: str
    width: int
    height: int


class Annotation(msgspec.Struct):
    image_id: int
    category_id: int | str | None = None
    bbox: list[float] | None = None
    segmentation: list[list[float] | float] | dict | None = None
    poly: list[float] | None = None  # a rotated box's corners
    area: float | None = None
    iscrowd: int | bool = 0

    @property
    def polygons(self) -> list[list[float]]:
        rings = self.segmentation if isinstance(self.segmentation, list) else []  # not run lengths
        return [ring for ring in rings if isinstance(ring, list) and ring]

    def has(self, kind: str) -> bool:
        return bool(getattr(self, COCO_FIELDS[kind].name))


class Field(NamedTuple):
    """Where an annotation has one kind of label, and how that is added to its image."""

    name: str
    read: Callable[[Annotation, LabelledImage], None]


def _read_polygons(ship: Annotation, image: LabelledImage) -> None:
    rings = ship.polygons
    image.add_polygons(rings, sum(map(ring_area, rings)) if ship.area is None else ship.area)


COCO_FIELDS = {
    "bbox": Field("bbox", lambda ship, image: image.add_box(ship.bbox or [])),
    "rbox": Field("poly", lambda ship, image: image.add_corners(ship.poly or [])),
    "segm": Field("polygons", _read_polygons),
}


class Document(msgspec.Struct):
    images: list[Image]
    annotations: list[Annotation]


@dataclass(frozen=True)
class CocoFile:
    where: str
    images: dict[str, Image]  # by name, in the order of their ids
    annotations: list[Annotation]

    def labelled(self, kind: str) -> dict[str, LabelledImage]:
        """By image name."""
        by_id = {
            image.id: LabelledImage(f"{self.where}, image {name}", (image.width, image.height))
            for name, image in self.images.items()
        }
        for ship in self.annotations:
            COCO_FIELDS[kind].read(ship, by_id[ship.image_id])
        return dict(zip(self.images, by_id.values(), strict=True))


def read_coco(files: Files, path: str) -> CocoFile:
    where = files.where(path)
    try:
        data = files.read(path).removeprefix(codecs.BOM_UTF8)
        document = msgspec.json.decode(data, type=Document, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise DatasetError(f"{where} is not a valid COCO annotation file: {error}.") from None
    images = sorted(document.images, key=lambda image: image.id)
    ids, names = [image.id for image in images], [image_name(image.file_name) for image in images]
    for what, values in (("id", ids), ("name", names)):
        if repeated := [value for value, count in Counter(values).items() if count > 1]:
            raise DatasetError(f"{where} gives more than one image the {what} {some(repeated)}.")
    if unknown := {ship.image_id for ship in document.annotations}.difference(ids):
        raise DatasetError(f"{where} has ships on image ids that it does not list: {some(sorted(unknown))}.")
    if len(categories := {ship.category_id for ship in document.annotations}) > 1:
        raise DatasetError(f"{where} labels several categories ({some(categories)}). Only one is scored.")
    if any(ship.iscrowd for ship in document.annotations):
        raise DatasetError(f"{where} has crowd regions (iscrowd), which this protocol does not score.")
    return CocoFile(where, dict(zip(names, images, strict=True)), document.annotations)


def ring_area(ring: list[float]) -> float:
    x, y = np.reshape(ring[: len(ring) // 2 * 2], (-1, 2)).T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)
