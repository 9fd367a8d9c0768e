"""The labels for scoring, read back from storage. Pages and the API get theirs from `display`."""

from dataclasses import replace
from functools import lru_cache

import ssdd_eval
from ssdd_eval.datasets import load_snapshot
from ssdd_eval.datasets.samples import with_made_up_ships

from ..models import LabelVersion
from . import files
from .caching import lock_for


def for_scoring(version: LabelVersion) -> ssdd_eval.Dataset:
    """The whole dataset but its pixels, which are `models.Image`. It asks nobody's permission."""
    snapshot = version.snapshot
    withdrawn, hidden = tuple(snapshot.withdrawn.items()), not snapshot.dataset.public_labels
    with lock_for(("labels", snapshot.pk)):
        return read_snapshot(str(snapshot.file), snapshot.correction, withdrawn, hidden)


def for_reading(version: LabelVersion) -> ssdd_eval.Dataset:
    """To check an upload. Made-up ships stand in for hidden ones, so that its cost tells nothing either."""
    dataset = for_scoring(version)
    return stand_in(dataset) if dataset.labels_hidden else dataset


stand_in = lru_cache(maxsize=8)(with_made_up_ships)


@lru_cache(maxsize=8)
def read_snapshot(
    file: str, correction: str, withdrawn: tuple[tuple[str, int], ...], hidden: bool
) -> ssdd_eval.Dataset:
    """All but the file can change after it is written."""
    stored = load_snapshot(files.read(file))
    hidden = hidden or stored.labels_hidden
    return replace(stored, correction=correction, withdrawn=dict(withdrawn), labels_hidden=hidden)
