"""VOC's XML: one file an image, with upright boxes or, as in the SSDD release, rotated ones."""

from collections.abc import Callable, Sequence
from xml.etree import ElementTree

from ..errors import DatasetError
from ..geometry.quads import box_around
from .coco import Annotation
from .contents import LabelledImage
from .files import Files
from .label_files import LabelFile, Size, SizeOfImage
from .names import decoded

CORNERS = [f"{axis}{corner}" for corner in "1234" for axis in "xy"]
XML_READERS: dict[str, Callable[[ElementTree.Element, LabelledImage], Sequence[float]]] = {  # by label kind
    "bbox": lambda ship, image: image.checked_box(_box(ship, image.where)),
    "rbox": lambda ship, image: image.checked_corners(_corners(ship, image.where)),
}


def read_xml(files: Files, path: str, kind: str) -> LabelledImage:
    """A file of the release, which has that one kind of label."""
    where = files.where(path)
    root = _parse(files.read(path), where)
    image = LabelledImage(where, _size(root, where))
    for ship in root.iterfind("object"):
        image.add_ship(XML_READERS[kind](ship, image))
    return image


def parse_voc(data: bytes, where: str, size_of_image: SizeOfImage) -> LabelFile:
    root = _parse(data, where)
    if root.tag.lower() != "annotation":
        raise DatasetError(f"{where} is not a VOC file: it starts with <{root.tag[:40]}>, not <annotation>.")
    size = _size(root, where) if root.findtext("size/width", "").strip() else (0, 0)
    ships, difficult = [], 0
    for element in root.iterfind("object"):
        ship = Annotation(category_id=(element.findtext("name") or "ship").strip().casefold())
        if element.find("rotated_bndbox") is not None:
            ship.poly = _corners(element, where)
        has_only_corners = ship.poly and element.find("bndbox") is None
        ship.bbox = box_around(ship.poly) if ship.poly and has_only_corners else _box(element, where)
        ships.append(ship)
        difficult += (element.findtext("difficult") or element.findtext("Difficult") or "").strip() == "1"
    return LabelFile(size if all(size) else size_of_image(), ships, difficult)  # labelImg may write 0×0


def _parse(data: bytes, where: str) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(decoded(data).lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise DatasetError(f"{where} is not valid XML: {error}.") from None


def _size(root: ElementTree.Element, where: str) -> Size:
    width, height = _numbers(root, "size", ["width", "height"], where)
    if not (width.is_integer() and height.is_integer()):
        raise DatasetError(f"{where}: {width}×{height} is not a possible image size.")
    return int(width), int(height)


def _box(ship: ElementTree.Element, where: str) -> list[float]:
    left, top, right, bottom = _numbers(ship, "bndbox", ["xmin", "ymin", "xmax", "ymax"], where)
    return [left, top, right - left, bottom - top]


def _corners(ship: ElementTree.Element, where: str) -> list[float]:
    return _numbers(ship, "rotated_bndbox", CORNERS, where)


def _numbers(parent: ElementTree.Element, group: str, tags: list[str], where: str) -> list[float]:
    element = parent.find(group)
    if element is None:
        raise DatasetError(f"{where}: <{parent.tag}> has no <{group}>.")
    numbers = []
    for tag in tags:
        try:
            numbers.append(float(element.findtext(tag, "")))
        except ValueError:
            raise DatasetError(f"{where}: <{group}> has no number in <{tag}>.") from None
    return numbers
