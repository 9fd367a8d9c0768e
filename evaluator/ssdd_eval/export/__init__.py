"""Writes a dataset's splits, images and labels in the layouts that training frameworks read.

Each module has one `Layout`. A task lists those that can hold its labels.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from ..datasets import Dataset
from ..errors import DatasetError
from .parts import File

Layout = Callable[[Dataset, str], Iterable[File]]  # the files for a dataset and one of its label kinds


def write_files(files: Iterable[File], folder: str | os.PathLike[str]) -> Path:
    """Writes into a new or empty folder. A failure leaves it as it was."""
    out = Path(folder)
    existed = out.exists()
    if existed and (not out.is_dir() or any(out.iterdir())):
        raise DatasetError(f"{out} exists and is not an empty folder. Choose another, or remove it.")
    out.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=out, prefix=".export-") as staging:
            for path, content in files:
                file = Path(staging, path)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
            for entry in list(Path(staging).iterdir()):
                entry.rename(out / entry.name)
    finally:
        if not existed and not any(out.iterdir()):
            out.rmdir()
    return out
