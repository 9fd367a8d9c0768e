"""Predictions as the file of a multipart request."""

import io
import os
from collections.abc import Callable
from pathlib import Path

from ssdd_eval.reading import Source, to_file

Progress = Callable[[int, int], None]  # bytes sent, and bytes in all


class Watched(io.BytesIO):
    def __init__(self, data: bytes, progress: Progress) -> None:
        super().__init__(data)
        self.size, self.progress = len(data), progress

    def read(self, size: int | None = -1) -> bytes:
        self.progress(self.tell(), self.size)
        return super().read(size)


def file_field(source: Source, progress: Progress | None = None) -> tuple[str, bytes | Watched, str]:
    """Read once, so that a retry sends the same bytes even if training has since rewritten the file."""
    data = to_file(source)
    return _name(source), Watched(data, progress) if progress else data, "application/octet-stream"


def _name(source: Source) -> str:
    if not isinstance(source, str | os.PathLike):
        return "predictions" if isinstance(source, bytes) else "predictions.json"
    path = Path(source)
    name = f"{path.resolve().name}.zip" if path.is_dir() else path.name
    return name.encode(errors="replace").decode()
