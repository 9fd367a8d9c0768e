"""A folder and a zip archive behind one interface. Paths are relative, with forward slashes."""

import os
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from posixpath import join

from ..errors import DatasetError

MAX_FILE_BYTES = 2**30
SKETCH_BYTES = 256
ZIP_ERRORS = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    def within(self, folder: str) -> Folder:
        return Folder(self.path / folder)

    def where(self, path: str = "") -> str:
        return os.path.normpath(f"{self.path}/{path}")

    def children(self, folder: str = "") -> list[str]:
        """Empty unless the folder exists."""
        try:
            return sorted(filter(_is_content, os.listdir(self.path / folder)))  # noqa: PTH208 (names alone)
        except FileNotFoundError, NotADirectoryError, ValueError:
            return []
        except OSError as error:
            raise _unreadable(self, folder, error) from None

    def size(self, path: str) -> int:
        try:
            return os.stat(f"{self.path}/{path}").st_size  # noqa: PTH116 (a third of pathlib's time)
        except OSError as error:
            raise _unreadable(self, path, error) from None

    def sketch(self, path: str) -> Hashable:
        """Equal for equal files, seldom for others, and quick however large they are."""
        try:
            with open(f"{self.path}/{path}", "rb", buffering=0) as file:  # noqa: PTH123 (as above)
                size = file.seek(0, os.SEEK_END)
                file.seek(size // 2)
                return size, file.read(SKETCH_BYTES)
        except OSError as error:
            raise _unreadable(self, path, error) from None

    def read(self, path: str) -> bytes:
        _check_size(self, path)
        try:
            with open(f"{self.path}/{path}", "rb", buffering=0) as file:  # noqa: PTH123 (as above)
                return file.readall()
        except OSError as error:
            raise _unreadable(self, path, error) from None


@dataclass(frozen=True)
class Archive:
    path: Path
    stamp: int  # the time of its last change, so that a replaced archive is opened anew
    root: str = ""

    @property
    def name(self) -> str:
        return self.root.rpartition("/")[2] or self.path.stem

    def within(self, folder: str) -> Archive:
        return replace(self, root=join(self.root, folder))

    def where(self, path: str = "") -> str:
        return f"{join(self.root, path)} in {self.path}".removeprefix(" in ")

    def children(self, folder: str = "") -> list[str]:
        return sorted(self._index.folders.get(join(self.root, folder).rstrip("/"), ()))

    def size(self, path: str) -> int:
        return self._member(path).file_size

    def sketch(self, path: str) -> Hashable:
        member = self._member(path)
        return member.file_size, member.CRC

    def read(self, path: str) -> bytes:
        _check_size(self, path)
        try:
            with self._index.archive.open(self._member(path)) as member:
                return member.read(self.size(path))
        except ZIP_ERRORS as error:
            raise _unreadable(self, path, error) from None

    def _member(self, path: str) -> zipfile.ZipInfo:
        member = self._index.members.get(join(self.root, path))
        if member is None:
            raise _unreadable(self, path, FileNotFoundError())
        return member

    @property
    def _index(self) -> _ZipIndex:
        # By process: forked data loaders would otherwise share one file position.
        return _open_zip(self.path, self.stamp, os.getpid())


Files = Folder | Archive


def folders_named(files: Files, *names: str) -> list[str]:
    """Those at the top with one of these names, in any letter case."""
    found = [child for child in files.children() if child.lower() in names]
    return sorted(found, key=lambda child: names.index(child.lower()))


def open_files(path: Path) -> Files:
    try:
        path = path.expanduser().resolve()
        stamp = path.stat().st_mtime_ns
    except (OSError, RuntimeError, ValueError) as error:
        raise _unreadable(Folder(path), "", error) from None
    if path.is_dir():
        return Folder(path)
    if path.suffix.lower() == ".rar":
        raise DatasetError(f"{path} is a RAR archive. Unpack it, and give the folder.")
    if path.suffix.lower() in (".json", ".yaml", ".yml", ".xml", ".txt"):
        raise DatasetError(f"{path} is one file of a dataset. Give its folder, {path.parent}.")
    return Archive(path, stamp)


class _ZipIndex:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.members: dict[str, zipfile.ZipInfo] = {}
        self.folders: dict[str, set[str]] = defaultdict(set)
        for member in archive.infolist():
            parts = [part for part in member.filename.replace("\\", "/").split("/") if part not in ("", ".")]
            if all(map(_is_content, parts)):
                self.members["/".join(parts)] = member
                for depth, part in enumerate(parts):
                    self.folders["/".join(parts[:depth])].add(part)


@lru_cache(maxsize=4)
def _open_zip(path: Path, stamp: int, process: int) -> _ZipIndex:
    try:
        return _ZipIndex(zipfile.ZipFile(path))
    except ZIP_ERRORS as error:
        raise DatasetError(f"{path} is neither a folder nor a whole zip archive ({error}).") from None


def _is_content(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def _check_size(files: Files, path: str) -> None:
    if files.size(path) > MAX_FILE_BYTES:
        raise DatasetError(f"{files.where(path)} is over the limit of 1 GB for one file of a dataset.")


def _unreadable(files: Files, path: str, error: Exception) -> DatasetError:
    if isinstance(error, FileNotFoundError):
        return DatasetError(f"{files.where(path)} does not exist.")
    return DatasetError(f"{files.where(path)} cannot be read: {getattr(error, 'strerror', None) or error}.")
