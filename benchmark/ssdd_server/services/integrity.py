"""Whether a stored file is whole, by what the tables of a site or of a backup say of it."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any

from django.db.models import Model

from ssdd_eval import SSDDError
from ssdd_eval.datasets import load_snapshot
from ssdd_eval.reading.archives import unpack

from ..errors import LostFile
from ..models import Dataset, Image, Snapshot, Submission
from . import files

Check = Callable[[IO[bytes]], bool]  # of an open file, since a dataset's download can have gigabytes
ReadColumns = Callable[[type[Model], list[str]], Iterable[Sequence[Any]]]
NAMES_SHOWN = 20


def file_checks(read_columns: ReadColumns) -> dict[str, Check]:
    """A check for each stored file, by its name."""
    checks: dict[str, Check] = {}
    for name, size, id_map in read_columns(Submission, ["file", "file_size", "id_map"]):
        if name:  # a model may have no predictions
            checks[name] = partial(has_size, size)
        if id_map:
            checks[id_map] = is_id_map
    for name, sha256 in read_columns(Submission, ["model", "model_sha256"]):
        if name:
            checks[name] = partial(has_digest, sha256)
    for name, sha256 in read_columns(Image, ["file", "sha256"]):
        checks[name] = partial(has_digest, sha256)
    for name, sha256 in read_columns(Dataset, ["downloads", "downloads_sha256"]):
        if name:
            checks[name] = partial(has_digest, sha256)
    for (name,) in read_columns(Snapshot, ["file"]):
        checks[name] = is_snapshot
    return checks


def has_size(size: int, file: IO[bytes]) -> bool:
    return file.seek(0, os.SEEK_END) == size


def has_digest(sha256: str, file: IO[bytes]) -> bool:
    digest = hashlib.sha256()
    while chunk := file.read(2**20):
        digest.update(chunk)
    return digest.hexdigest() == sha256


def is_id_map(file: IO[bytes]) -> bool:
    """Its size is not recorded, but neither JSON nor an archive reads once it is cut short."""
    with suppress(SSDDError, ValueError):
        return all(json.loads(member.data.decode(errors="replace")) for member in unpack(file.read(), 1))
    return False


def is_snapshot(file: IO[bytes]) -> bool:
    with suppress(SSDDError):
        load_snapshot(file.read())
        return True
    return False


def open_whole(name: str, check: Check | None) -> IO[bytes] | None:
    """None if the storage lacks the file, or has it damaged."""
    try:
        file = files.open_stored(name)
    except LostFile:
        return None
    if check is None or check(file):
        file.seek(0)
        return file
    file.close()
    return None


def is_whole(name: str, check: Check | None) -> bool:
    if (file := open_whole(name, check)) is not None:
        file.close()
    return file is not None


def name_files(names: Sequence[str]) -> str:
    """A line for each, to end a message with."""
    more = [f"and {len(names) - NAMES_SHOWN:,} more"] if len(names) > NAMES_SHOWN else []
    return "".join(f"\n  {line}" for line in [*names[:NAMES_SHOWN], *more])
