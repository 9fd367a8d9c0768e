"""Whether a stored file is whole, by what the tables of a site or of a backup say of it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from django.db.models import Model

from ssdd_eval import SSDDError
from ssdd_eval.datasets import load_snapshot
from ssdd_eval.reading.archives import unpack

from ..errors import LostFile
from ..models import Image, Snapshot, Submission
from . import files

Check = Callable[[bytes], bool]
ReadColumns = Callable[[type[Model], list[str]], Iterable[Sequence[Any]]]
NAMES_SHOWN = 20


def file_checks(read_columns: ReadColumns) -> dict[str, Check]:
    """A check for each stored file, by its name."""
    checks: dict[str, Check] = {}
    for name, size, id_map in read_columns(Submission, ["file", "file_size", "id_map"]):
        checks[name] = partial(has_size, size)
        if id_map:
            checks[id_map] = is_id_map
    for name, sha256 in read_columns(Image, ["file", "sha256"]):
        checks[name] = partial(has_digest, sha256)
    for (name,) in read_columns(Snapshot, ["file"]):
        checks[name] = is_snapshot
    return checks


def has_size(size: int, data: bytes) -> bool:
    return len(data) == size


def has_digest(sha256: str, data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest() == sha256


def is_id_map(data: bytes) -> bool:
    """Its size is not recorded, but neither JSON nor an archive reads once it is cut short."""
    with suppress(SSDDError, ValueError):
        return all(json.loads(member.data.decode(errors="replace")) for member in unpack(data, 1))
    return False


def is_snapshot(data: bytes) -> bool:
    with suppress(SSDDError):
        load_snapshot(data)
        return True
    return False


def read_whole(name: str, check: Check | None) -> bytes | None:
    """None if the storage lacks the file, or has it damaged."""
    try:
        data = files.read(name)
    except LostFile:
        return None
    return data if check is None or check(data) else None


def name_files(names: Sequence[str]) -> str:
    """A line for each, to end a message with."""
    more = [f"and {len(names) - NAMES_SHOWN:,} more"] if len(names) > NAMES_SHOWN else []
    return "".join(f"\n  {line}" for line in [*names[:NAMES_SHOWN], *more])
