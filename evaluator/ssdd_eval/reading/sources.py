"""Whatever a caller hands over, as the bytes of one uploadable file."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import Refusal, SSDDError
from .archives import Member, is_clutter, is_png_name, zip_files
from .formats import holds_detections
from .limits import MAX_BYTES, check_size
from .memory import is_in_memory, to_json

File = bytes | str | os.PathLike[str]
Source = File | Iterable[Any]


def to_file(source: Source, label_kind: str = "bbox") -> bytes:
    """From a file, a folder of labels or PNG masks, a list of COCO rows, or a model's outputs by image."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        try:
            data = _zip_folder(path) if path.is_dir() else _read(path)
        except (OSError, ValueError) as error:
            raise SSDDError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    elif isinstance(source, bytes):
        data = source
    elif is_in_memory(source):
        data = to_json(source, label_kind)
    else:
        raise Refusal(
            "`predictions` is a path, a list of COCO rows or of a framework's results, or a mapping of image "
            f"names to a model's outputs, and not {type(source).__name__}."
        )
    check_size(len(data))
    return data


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        check_size(size)
        return file.read(size or MAX_BYTES + 1)  # a pipe has no size


def _zip_folder(folder: Path) -> bytes:
    """PNG files are masks, unless they lie beside detections: then they are the run's images and plots."""
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    sizes = {
        name: path.stat().st_size for name, path in paths.items() if path.is_file() and not is_clutter(name)
    }

    def read(names: list[str]) -> list[Member]:
        check_size(sum(sizes[name] for name in names), "The folder")
        return [Member(name, paths[name].read_bytes()) for name in names]

    members = read([name for name in sizes if not is_png_name(name)])
    if len(members) < len(sizes) and not any(map(holds_detections, members)):
        members = read(list(sizes))
    return zip_files(members)
