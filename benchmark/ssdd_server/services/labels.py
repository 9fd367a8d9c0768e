"""The labels for scoring, read back from storage. Pages and the API get theirs from `display`."""

from dataclasses import replace
from functools import lru_cache

import ssdd_eval
from ssdd_eval.datasets import load_snapshot

from ..models import LabelVersion
from . import files
from .caching import lock_for


def for_scoring(version: LabelVersion) -> ssdd_eval.Dataset:
    """The whole dataset but its pixels, which are `models.Image`. It asks nobody's permission."""
    snapshot = version.snapshot
    with lock_for(("labels", snapshot.pk)):
        return read_snapshot(str(snapshot.file), snapshot.correction, tuple(snapshot.withdrawn.items()))


@lru_cache(maxsize=8)
def read_snapshot(file: str, correction: str, withdrawn: tuple[tuple[str, int], ...]) -> ssdd_eval.Dataset:
    """The correction and the withdrawn images can change after the file is written."""
    return replace(load_snapshot(files.read(file)), correction=correction, withdrawn=dict(withdrawn))
