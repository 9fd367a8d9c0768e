"""Enters the detectors on a dataset's boards, once each, through the same service as any upload."""

import hashlib
import json
import logging
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile

from ssdd_eval import SSDDError
from ssdd_eval.datasets import official
from ssdd_server.models import Board, Dataset, Hold, ReferenceDetector, Submission
from ssdd_server.services import datasets, entries, files
from ssdd_server.services.accounts import reference_owner
from ssdd_server.services.submit import submit

from .pixels import Picture, decode
from .results import SHIPPED, Details, Results, as_json, predict

log = logging.getLogger(__name__)


def enter_references(dataset: Dataset, **_: Any) -> None:
    cfar_results = cache(partial(_run_cfar, dataset))
    for board in dataset.boards.all():
        if dataset.name == official.NAME:
            for details in sorted(SHIPPED.glob("*/details.json")):
                if (file := details.with_name(f"{board.task}.json")).exists():
                    _enter_shipped(board, file, json.loads(details.read_bytes()))
        elif dataset.images.exists():
            _enter_cfar(board, cfar_results)


def _enter_shipped(board: Board, file: Path, details: Details) -> None:
    name, data = file.parent.name, file.read_bytes()
    known = ReferenceDetector.objects.filter(board=board, name=name).first()
    if known is None or (known.submission and not _has_detections(known.submission, data)):
        _enter(board, name, data, details)


def _enter_cfar(board: Board, results: Callable[[], Results]) -> None:
    if not ReferenceDetector.objects.filter(board=board, name="cfar").exists():
        from .cfar import DETAILS  # SciPy is slow to import, and most starts have no need of it

        _enter(board, "cfar", as_json(results()[board.task]), DETAILS)


def _has_detections(entry: Submission, data: bytes) -> bool:
    """The category is no part of a score, so it is no reason to give an entry a new address."""

    def detections(text: bytes) -> list[dict[str, Any]]:
        return [row | {"category_id": None} for row in json.loads(text)]

    try:
        stored = files.read_upload(entry)
    except files.LostFile:
        return False
    return stored == data or detections(stored) == detections(data)


def _enter(board: Board, name: str, data: bytes, details: Details) -> None:
    """The entry is private until it has taken its place. After a crash, its key finds it again."""
    detector = ReferenceDetector.objects.filter(board=board, name=name)
    former_id = detector.values_list("submission", flat=True).first()
    key = f"{name} on {board}: {hashlib.sha256(data).hexdigest()[:16]} after {former_id}"
    file = ContentFile(data, name=f"{name}-{board.task}.json")
    try:
        entry = submit(reference_owner(), board, file, details, idempotency_key=key, reference=True)
    except SSDDError as error:
        log.warning("no reference entry for %s on %s: %s", name, board, error)
        return
    with entries.changing(entry) as current:
        former = Submission.objects.filter(pk=former_id).first()
        current.public = former.public if former else former_id is None
        if former and former.hold in (Hold.HELD, Hold.REJECTED):
            current.hold, current.hold_reason = former.hold, former.hold_reason
            current.review_note = former.review_note
        current.save(update_fields=["public", "hold", "hold_reason", "review_note"])
        detector.update_or_create(board=board, name=name, defaults={"submission": current})
        if former:
            entries.delete(former)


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
