"""Writes a dataset's splits, images and labels in the layouts that training frameworks read.

Each module has one `Layout`. A task lists those that can hold its labels.
"""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import DatasetError
from .parts import Entry, Export, Link

__all__ = ["Export", "Layout", "write_files"]

Layout = Callable[[Export], Iterable[Entry]]


def write_files(files: Iterable[Entry], out: Path) -> Path:
    """Writes into a new or empty folder. A failure leaves it as it was."""
    existed = out.exists()
    if existed and (not out.is_dir() or any(out.iterdir())):
        raise DatasetError(f"{out} exists and is not an empty folder. Choose another, or remove it.")
    out.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(dir=out, prefix=".export-") as staging:
            _write_all(files, Path(staging))
            for entry in list(Path(staging).iterdir()):
                entry.rename(out / entry.name)
    finally:
        if not existed and not any(out.iterdir()):
            out.rmdir()
    return out


def _write_all(files: Iterable[Entry], root: Path) -> None:
    folders = set()
    for path, content in files:
        file, folder = root / path, path.rpartition("/")[0]
        if folder not in folders:
            file.parent.mkdir(parents=True, exist_ok=True)
            folders.add(folder)
        if isinstance(content, Link):
            _link(root / content.path, file)
        else:
            file.write_bytes(content)


def _link(existing: Path, new: Path) -> None:
    """A hard link takes no room. Unlike a symbolic one, it survives a zip and needs no rights on Windows."""
    try:
        new.hardlink_to(existing)
    except OSError:  # exFAT and mounted cloud drives have none
        shutil.copyfile(existing, new)
