"""The release's XML: one file an image, with upright or rotated boxes."""

from xml.etree import ElementTree

from ..errors import DatasetError
from .contents import LabelledImage
from .files import Files

CORNERS = [f"{axis}{corner}" for corner in "1234" for axis in "xy"]


def read_xml(files: Files, path: str, kind: str) -> LabelledImage:
    where = files.where(path)
    try:
        root = ElementTree.fromstring(files.read(path))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise DatasetError(f"{where} is not valid XML: {error}.") from None
    width, height = _numbers(root, "size", ["width", "height"], where)
    if not (width.is_integer() and height.is_integer()):
        raise DatasetError(f"{where}: {width}×{height} is not a possible image size.")
    image = LabelledImage(where, (int(width), int(height)))
    for ship in root.iterfind("object"):
        XML_READERS[kind](ship, image)
    return image


def _read_box(ship: ElementTree.Element, image: LabelledImage) -> None:
    left, top, right, bottom = _numbers(ship, "bndbox", ["xmin", "ymin", "xmax", "ymax"], image.where)
    image.add_box([left, top, right - left, bottom - top])


def _read_corners(ship: ElementTree.Element, image: LabelledImage) -> None:
    image.add_corners(_numbers(ship, "rotated_bndbox", CORNERS, image.where))


XML_READERS = {"bbox": _read_box, "rbox": _read_corners}  # by label kind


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
