"""Enters the detectors on a dataset's boards, once each, through the same service as any upload."""

import json
import logging
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from django.core.files.base import ContentFile

from ssdd_eval import SSDDError
from ssdd_eval.datasets import official
from ssdd_server.models import Board, Dataset
from ssdd_server.services import datasets, files
from ssdd_server.services.accounts import reference_owner
from ssdd_server.services.submit import submit

from .pixels import Picture, decode
from .results import SHIPPED, Details, Results, as_json, predict

Entry = tuple[bytes, Details]

log = logging.getLogger(__name__)


def enter_references(dataset: Dataset, **_: Any) -> None:
    cfar_results = cache(partial(_run_cfar, dataset))
    for board in dataset.boards.all():
        if dataset.name == official.NAME:
            for file in sorted(SHIPPED.glob(f"*/{board.task}.json")):
                _enter_once(file.parent.name, board, partial(_shipped, file.parent.name))
        elif dataset.images.exists():
            _enter_once("cfar", board, partial(_computed, cfar_results))


def _enter_once(detector: str, board: Board, make: Callable[[str], Entry]) -> None:
    owner, key = reference_owner(), f"{detector} on {board}"
    if owner.submissions.filter(idempotency_key=key).exists():
        return
    try:
        data, details = make(board.task)
        file = ContentFile(data, name=f"{detector}-{board.task}.json")
        submit(owner, board, file, details, public=True, idempotency_key=key, reference=True)
    except SSDDError as error:
        log.warning("no reference entry for %s: %s", key, error)


def _shipped(detector: str, task: str) -> Entry:
    folder = SHIPPED / detector
    return (folder / f"{task}.json").read_bytes(), json.loads((folder / "details.json").read_bytes())


def _computed(results: Callable[[], Results], task: str) -> Entry:
    from .cfar import DETAILS  # SciPy is slow to import, and most starts have no need of it

    return as_json(results()[task]), DETAILS


def _run_cfar(dataset: Dataset) -> Results:
    from . import cfar

    split = datasets.labels(dataset.boards.all()[0].newest_version).test
    ids = dict(zip(split.names, split.ids.tolist(), strict=True))
    pictures = (
        Picture(image.name, ids[image.name], decode(files.read(str(image.file)), image.name))
        for image in dataset.images.order_by("name")
        if image.name in ids
    )
    return predict(cfar.predict, pictures)
