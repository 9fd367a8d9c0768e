"""Enters the reference detectors on a dataset's boards, once each, through the same service as any upload.

SSDD gets the predictions that the baselines ship. Any other dataset that has images gets CFAR's.
A task that needs a threshold uses its default one.
"""

import hashlib
import json
import logging
from functools import cache, partial
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile
from django.db.models import QuerySet

from ssdd_baselines.files import SHIPPED
from ssdd_baselines.pixels import Picture, decode
from ssdd_baselines.results import Details, Results, as_json, predict
from ssdd_eval import TASKS, SSDDError

from ..errors import LostFile
from ..models import Board, Dataset, Hold, ReferenceDetector, Submission
from . import accounts, entries, files, labels
from .submit import submit

log = logging.getLogger(__name__)


def enter_all(dataset: Dataset) -> None:
    if dataset.challenge_id:  # its boards have a row for each team, and no others
        return
    cfar_results = cache(partial(run_cfar, dataset))
    for board in dataset.boards.all():
        label_kind = TASKS[board.task].label_kind
        if labels.for_scoring(board.newest_version).is_ssdd:
            for file in sorted(SHIPPED.glob(f"*/{label_kind}.json")):
                enter_shipped(board, file)
        elif dataset.images.exists() and not ReferenceDetector.objects.filter(board=board, name="cfar"):
            from ssdd_baselines import cfar  # SciPy is slow to import, and most starts do not need it

            enter(board, "cfar", as_json(cfar_results()[label_kind]), cfar.DETAILS)


def enter_shipped(board: Board, file: Path) -> None:
    """New predictions replace the detector's entry, unless the staff have deleted it.

    An entry with a model has the site's own predictions, and `reference_models` keeps it up to date.
    """
    name = file.parent.name
    known = ReferenceDetector.objects.filter(board=board, name=name).first()
    entry = known and known.submission
    if known is None or (entry and not entry.model and not has_same_detections(entry, file.read_bytes())):
        replace_with_shipped(board, name)


def replace_with_shipped(board: Board, name: str) -> None:
    file = SHIPPED / name / f"{TASKS[board.task].label_kind}.json"
    enter(board, name, file.read_bytes(), json.loads(file.with_name("details.json").read_bytes()))


def has_same_detections(entry: Submission, data: bytes) -> bool:
    """The category is no part of a score, so it is no reason to give an entry a new address."""

    def detections(text: bytes) -> list[dict[str, Any]]:
        return [detection | {"category_id": None} for detection in json.loads(text)]

    try:
        stored = files.read_upload(entry)
    except LostFile:
        return False
    return stored == data or detections(stored) == detections(data)


def enter(board: Board, name: str, data: bytes, details: Details) -> None:
    """The entry is private until it has replaced the former one. After a crash, its key finds it again."""
    detector = ReferenceDetector.objects.filter(board=board, name=name)
    former_id = detector.values_list("submission", flat=True).first()
    key = f"{name} on {board}: {hashlib.sha256(data).hexdigest()[:16]} after {former_id}"
    file = ContentFile(data, name=f"{name}-{TASKS[board.task].label_kind}.json")
    try:
        entry = submit(accounts.reference_owner(), board, file, details, idempotency_key=key, reference=True)
    except SSDDError as error:
        log.warning("no reference entry for %s on %s: %s", name, board, error)
        return
    with entries.locked(entry) as current:
        former = Submission.objects.filter(pk=former_id).first()
        current.public = former.public if former else former_id is None
        if former and former.hold in (Hold.HELD, Hold.REJECTED):
            current.hold, current.hold_reason = former.hold, former.hold_reason
            current.review_note = former.review_note
        current.save(update_fields=["public", "hold", "hold_reason", "review_note"])
        detector.update_or_create(board=board, name=name, defaults={"submission": current})
        if former:
            entries.delete(former)


def run_cfar(dataset: Dataset) -> Results:
    from ssdd_baselines import cfar

    split = labels.for_scoring(dataset.boards.all()[0].newest_version).test
    ids = dict(zip(split.names, split.ids.tolist(), strict=True))
    pictures = (
        Picture(image.name, ids[image.name], decode(files.read(str(image.file)), image.name))
        for image in dataset.images.order_by("name")
        if image.name in ids
    )
    return predict(cfar.predict, pictures)


def allow_again(detectors: QuerySet[ReferenceDetector]) -> int:
    """Those whose entry the staff deleted are entered again at the next start. Returns their number."""
    count, _ = detectors.filter(submission=None).delete()
    return count
