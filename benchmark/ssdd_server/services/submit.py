"""The one way in, for the form, the API and the reference entries."""

import hashlib
import json
import logging
from collections.abc import Mapping
from functools import cache
from typing import Any

from django.contrib.auth.models import User
from django.core.files import File
from django.db import transaction

from ssdd_eval import Refusal

from ..errors import Invalid, Unavailable
from ..isolation.reading import PredictionFile
from ..jobs.broker import wake_workers
from ..models import DETAIL_FIELDS, Board, Evaluation, Submission, Usage
from . import boards, datasets, files, quota, workload
from .validation import storable, validate

log = logging.getLogger(__name__)


class AlreadySubmitted(Exception):
    """A request with the same idempotency key got there first."""

    def __init__(self, earlier: Submission) -> None:
        self.earlier = earlier


def submit(
    owner: User,
    board: Board,
    file: "File[Any]",
    details: Mapping[str, Any],
    *,
    public: bool = False,
    box_format: str | None = None,
    angle: str | None = None,
    id_map: "File[Any] | None" = None,
    idempotency_key: str = "",
    reference: bool = False,
) -> Submission:
    """Check, store and queue a prediction file. A reference entry is badged, and outside the quota."""
    submission = Submission(owner=owner, board=board, public=public, reference=reference)
    given = {name: details[name] for name in DETAIL_FIELDS if name in details}
    validate(submission, {"method": "", **given, "idempotency_key": idempotency_key})
    if idempotency_key:
        submission.fingerprint = fingerprint([board.pk, box_format or None, angle or None], file, id_map)
    try:
        admit(submission)
        contents = read(submission, file, id_map, box_format or None, angle or None)
        with files.storing(contents):
            enqueue(submission)
    except AlreadySubmitted as repeated:
        return repeated.earlier
    except Refusal:
        if not reference:
            Usage.objects.create(user=owner, accepted=False)
        raise
    except files.OUTAGES as error:
        log.exception("could not store an upload")
        raise Unavailable.because_of(error) from error
    log.info("accepted", extra={"submission": submission.pk, "board": str(board), "user": owner.pk})
    return submission


def fingerprint(options: list[object], *uploads: "File[Any] | None") -> str:
    digest = hashlib.sha256(json.dumps(options).encode())
    for upload in uploads:
        for chunk in () if upload is None else upload.chunks():
            digest.update(chunk)
    return digest.hexdigest()


def admit(submission: Submission) -> None:
    key = submission.idempotency_key
    if key and (earlier := submission.owner.submissions.filter(idempotency_key=key).first()):
        if earlier.fingerprint == submission.fingerprint:
            raise AlreadySubmitted(earlier)
        raise Invalid(
            f"This idempotency key belongs to submission {earlier.pk}, "
            "which had another file, board or reading option. Use a new key."
        )
    if not submission.reference:
        quota.check(submission.owner)


def read(
    submission: Submission,
    file: "File[Any]",
    id_map: "File[Any] | None",
    box_format: str | None,
    angle: str | None,
) -> dict[str, bytes]:
    """Note on the submission how the file reads, and return what to store, by name."""
    board = submission.board
    dataset = datasets.labels(board.newest_version)

    @cache
    def load() -> PredictionFile:
        id_map_data = None if id_map is None else b"".join(id_map.chunks())
        return PredictionFile(b"".join(file.chunks()), id_map_data, dataset, board.task, box_format, angle)

    large = file.size + (id_map.size if id_map else 0) > workload.LARGE_BYTES
    reading = None if large else workload.try_briefly(load().check, dataset)
    if reading is None:
        submission.costly = True
        with workload.admitted(workload.WAITING_POSTS):
            reading = workload.read_costly(lambda: load().check)
    data, id_map_data = load().data, load().id_map
    submission.reading = reading.to_dict()
    submission.file_name = storable(file.name or "predictions").rpartition("/")[2][-255:]
    submission.file_size = len(data)
    submission.file = name = f"uploads/{submission.pk}"
    if id_map_data is None:
        return {name: data}
    submission.id_map = id_map_name = f"{name}.id-map"
    return {name: data, id_map_name: id_map_data}


def enqueue(submission: Submission) -> None:
    # The owner's row is the lock that makes the quota and the idempotency key exact.
    if not User.objects.select_for_update(no_key=True).filter(pk=submission.owner_id).first():
        raise Invalid("This account has been deleted.")
    admit(submission)
    versions = boards.live_versions(boards.lock(submission.board_id))
    if not versions:
        raise Unavailable("The site is being upgraded to a new scoring protocol. Try again in a minute.", 60)
    submission.save(force_insert=True)
    jobs = [Evaluation.objects.create(submission=submission, version=version) for version in versions]
    submission.evaluation = jobs[0]
    submission.save(update_fields=["evaluation"])
    if not submission.reference:
        Usage.objects.create(user=submission.owner, accepted=True, submission=submission)
    transaction.on_commit(wake_workers)
