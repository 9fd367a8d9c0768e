"""Whatever a caller hands over, as the bytes of one uploadable file."""

import io
import os
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeGuard

from ..errors import Refusal, SSDDError
from .archives import is_clutter
from .limits import MAX_BYTES, check_size
from .memory import to_json

File = bytes | str | os.PathLike[str]
Source = File | Sequence[Mapping[str, Any]] | Mapping[Any, Any]


def to_file(source: Source) -> bytes:
    """A path, a label folder, a list of COCO rows, or a mapping of image names to a model's outputs."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        try:
            data = _zip_folder(path) if path.is_dir() else _read(path)
        except (OSError, ValueError) as error:
            raise SSDDError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    elif isinstance(source, bytes):
        data = source
    elif is_in_memory(source):
        data = to_json(source)
    else:
        raise Refusal(
            "Predictions are a path, a list of COCO rows, or a mapping of image names to boxes and scores, "
            f"not {type(source).__name__}."
        )
    check_size(len(data))
    return data


def is_in_memory(source: Source) -> TypeGuard[Sequence[Any] | Mapping[Any, Any]]:
    return isinstance(source, Mapping | list | tuple)


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        check_size(size)
        return file.read(size or MAX_BYTES + 1)  # a pipe has no size


def _zip_folder(folder: Path) -> bytes:
    """The same files always give the same bytes, so that a retried upload is recognised."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder).as_posix()
            if path.is_file() and not is_clutter(name):
                check_size(buffer.tell() + path.stat().st_size, "The folder")
                archive.writestr(zipfile.ZipInfo(name), path.read_bytes())
    return buffer.getvalue()
