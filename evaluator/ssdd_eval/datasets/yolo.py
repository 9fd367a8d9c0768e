"""YOLO's label files, of boxes, rotated boxes or polygons, and the data.yaml that describes a set."""

from posixpath import basename, dirname, join

import msgspec

from ..errors import DatasetError
from ..geometry.quads import box_around
from .coco import Annotation
from .files import Files
from .label_files import LabelFile, SizeOfImage, lines_of, numbers_of
from .names import IMAGE_SUFFIX, decoded, image_name, parse_list

USUAL_NAMES = ("data.yaml", "dataset.yaml", "data.yml", "dataset.yml")
FARTHEST_SHARE = 2  # of the image's side; a rotated box may reach over the edge
WRITTEN_PRECISION = 1e-6  # most tools write six decimals

Paths = str | list[str] | None


class DataYaml(msgspec.Struct):
    names: list[str | int] | dict[int, str | int] | None = None
    train: Paths = None
    val: Paths = None
    test: Paths = None

    @property
    def classes(self) -> dict[int | str, str]:
        names = self.names or []
        return {
            id_: str(name) for id_, name in (names.items() if isinstance(names, dict) else enumerate(names))
        }


def parse_yolo(data: bytes, where: str, size_of_image: SizeOfImage) -> LabelFile:
    size, ships = size_of_image(), []
    for line, words in lines_of(data, where):
        category, *shares = numbers_of(words, line)
        if len(shares) < 4 or len(shares) % 2 or not category.is_integer():
            raise DatasetError(
                f"{line} needs a class's number and then a box's centre and size, or three or more x, y "
                "pairs. A line that ends in a score is a prediction, not a label."
            )
        if max(map(abs, shares)) > FARTHEST_SHARE:
            raise DatasetError(f"{line} has pixels, where YOLO has shares of the image's size, from 0 to 1.")
        is_box = len(shares) == 4
        if is_box:
            x, y, width, height = shares
            if min(width, height) < 0:
                raise DatasetError(f"{line} has a negative width or height.")
            shares = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        points = [_in_pixels(share, size[at % 2]) for at, share in enumerate(shares)]
        ship = Annotation(category_id=int(category), bbox=box_around(points))
        if not is_box:
            ship.segmentation = [points]
            ship.poly = points if len(points) == 8 else None
        ships.append(ship)
    return LabelFile(size, ships)


def _in_pixels(share: float, side: int) -> float:
    """A whole pixel stays one, so that rounding cannot move a ship to another size bin."""
    pixels = share * side
    return float(round(pixels)) if abs(pixels - round(pixels)) <= WRITTEN_PRECISION * side else pixels


def read_data_yaml(files: Files) -> DataYaml | None:
    found = [file for file in files.children() if file.endswith((".yaml", ".yml"))]
    found = [file for file in USUAL_NAMES if file in found] or [
        file for file in found if b"names:" in files.read(file)
    ]
    if not found:
        return None
    import yaml  # slow to import

    try:
        content = yaml.safe_load(decoded(files.read(found[0])))
        return msgspec.convert(content, DataYaml, strict=False)
    except (yaml.YAMLError, ValueError, RecursionError, msgspec.ValidationError) as error:
        problem = " ".join(str(error).split())
        raise DatasetError(f"{files.where(found[0])} is not valid: {problem}.") from None


def paths_by_split(files: Files, data: DataYaml) -> dict[str, list[str]]:
    """The folders and lists that it names. One that this copy lacks is left out."""
    found = {}
    for split, given in (("train", data.train), ("val", data.val), ("test", data.test)):
        paths = [given] if isinstance(given, str) else given or []
        if present := [inside for path in paths if (inside := _within(files, path))]:
            found[split] = present
    return found


def _within(files: Files, path: str) -> str | None:
    """A path is often one of the author's machine, or starts with "../". Its end is what can be found."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    for start in range(len(parts)):
        end = "/".join(parts[start:])
        if ".." not in parts[start:] and basename(end) in files.children(dirname(end)):
            return end
    return None


def images_in(files: Files, path: str) -> list[str]:
    """The names of the images in a list or a folder."""
    if path.endswith(".txt"):
        return parse_list(files.read(path), files.where(path))
    children = [*files.children(path), *files.children(join(path, "images"))]
    return [image_name(file) for file in children if IMAGE_SUFFIX.search(file)]
