"""Predictions and their id map, or a model, as the files of a multipart request.

Each is read once, so that a retry sends the same bytes even if training has since rewritten the file.
"""

import io
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ssdd_eval import TASKS, reading, to_file
from ssdd_eval.running import looks_like_model

Progress = Callable[[int, int], None]  # bytes sent, and bytes in all
FileField = tuple[str, bytes | io.BytesIO, str]  # as httpx takes it: name, content and media type
MEDIA_TYPE = "application/octet-stream"


class FileWithProgress(io.BytesIO):
    def __init__(self, data: bytes, progress: Progress) -> None:
        super().__init__(data)
        self._size, self._progress = len(data), progress

    def read(self, size: int | None = -1) -> bytes:
        self._progress(self.tell(), self._size)
        return super().read(size)


def predictions_field(
    predictions: reading.Source, task: str, threshold: float | None, progress: Progress | None
) -> FileField:
    if (data := _model_in(predictions)) is not None:
        name = _file_name(predictions, "") or "model.onnx"
    else:
        data = to_file(predictions, task, threshold=threshold)
        name = _file_name(predictions, f"predictions.{TASKS[task].file_suffix}")
    return name, FileWithProgress(data, progress) if progress else data, MEDIA_TYPE


def id_map_field(id_map: reading.File) -> FileField:
    return _file_name(id_map, "id_map.json"), reading.to_file(id_map), MEDIA_TYPE


def _model_in(source: reading.Source) -> bytes | None:
    """The site says whether it is too large, since its operator sets the limit."""
    if isinstance(source, bytes):
        return source if looks_like_model("", source[:64]) else None
    if not (isinstance(source, str | os.PathLike) and os.path.isfile(source)):  # noqa: PTH113
        return None
    with suppress(OSError), Path(source).open("rb") as file:  # `to_file` tells of an unreadable one
        head = file.read(64)
        if looks_like_model(Path(source).name, head):
            return head + file.read()
    return None


def _file_name(source: reading.Source, name_in_memory: str) -> str:
    if isinstance(source, bytes):  # of any format
        return Path(name_in_memory).stem
    if not isinstance(source, str | os.PathLike):
        return name_in_memory
    path = Path(source)
    name = f"{path.resolve().name}.zip" if path.is_dir() else path.name
    return name.encode(errors="replace").decode()
