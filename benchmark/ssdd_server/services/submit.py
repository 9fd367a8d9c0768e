"""The one way in for an entry: from the form, the API or the reference detectors."""

import hashlib
import json
import logging
from collections.abc import Mapping
from contextlib import nullcontext
from datetime import datetime
from functools import cache
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File
from django.db import transaction
from django.utils import timezone

from ssdd_eval import Refusal
from ssdd_eval.reading.limits import MAX_BYTES, check_size

from .. import policy
from ..errors import OUTAGES, Forbidden, Invalid, Unavailable
from ..isolation.reading import PredictionFile
from ..jobs.broker import wake_workers
from ..models import DETAIL_FIELDS, Board, Challenge, Evaluation, Submission
from . import admission, arrivals, boards, challenges, files, labels, model_uploads, quota, workload
from .validation import storable, validate

log = logging.getLogger(__name__)

# Of a whole request, with room for an id map or the details.
MAX_BODY_BYTES = max(MAX_BYTES + 32 * 2**20, (settings.SSDD_MODEL_MB + 2) * 2**20)


class AlreadySubmitted(Exception):
    """A request with the same idempotency key got there first."""

    def __init__(self, earlier: Submission) -> None:
        self.earlier = earlier


def submit(
    owner: User,
    board: Board,
    file: File[Any],
    details: Mapping[str, Any],
    *,
    public: bool = False,
    offer_model: bool = False,
    box_format: str | None = None,
    angle: str | None = None,
    threshold: float | None = None,
    id_map: File[Any] | None = None,
    idempotency_key: str = "",
    reference: bool = False,
    arrived_at: datetime | None = None,
) -> Submission:
    """Checks, stores and queues predictions or a model. A reference entry is the site's own, with no quota.

    A challenge goes by `arrived_at`, and ignores `public`: it shows each team's best entry.
    """
    if not (reference or policy.can_submit(owner, board)):
        raise Forbidden(f"You may not submit to {board}.")
    challenge = board.dataset.challenge
    entry = Submission(owner=owner, board=board, public=public and not challenge, reference=reference)
    is_model = model_uploads.is_model(file)
    given = {name: details[name] for name in DETAIL_FIELDS if name in details}
    validate(entry, {"method": "", **given, "idempotency_key": idempotency_key})
    options: dict[str, Any] = {"box_format": box_format or None, "angle": angle or None}
    if threshold is not None:  # left out otherwise, as in the fingerprints that earlier releases stored
        options["threshold"] = threshold
    if idempotency_key:
        entry.fingerprint = fingerprint([board.pk, *options.values()], file, id_map)
    try:
        if challenge:
            entry.created_at = arrived_at or entry.created_at
            entry.created_at = arrivals.first_arrival(entry, challenge)
        admit(entry, challenge, is_model)
        with arrivals.keeping_time(entry) if challenge else nullcontext():
            contents: Mapping[str, bytes | File[bytes]]
            if is_model:
                model_uploads.check(entry, file, id_map, options)
                contents, entry.model_offered = model_uploads.attach(entry, file), offer_model
            else:
                contents = read_file(entry, file, id_map, options)
            with files.storing(contents):
                save_and_queue(entry)
    except AlreadySubmitted as repeated:
        return repeated.earlier
    except Refusal:
        if not reference:
            quota.count_refusal(owner)
        raise
    except OUTAGES as error:
        log.exception("could not store an upload")
        raise Unavailable.because_of(error) from error
    log.info("accepted", extra={"submission": entry.pk, "board": str(board), "user": owner.pk})
    return entry


def fingerprint(options: list[object], *uploads: File[Any] | None) -> str:
    digest = hashlib.sha256(json.dumps(options).encode())
    for upload in uploads:
        if upload is not None:
            for chunk in upload.chunks():
                digest.update(chunk)
    return digest.hexdigest()


def admit(entry: Submission, challenge: Challenge | None, is_model: bool) -> None:
    """The key comes first, so that an upload that got in before a deadline is never told that it is late."""
    key = entry.idempotency_key
    if key and (earlier := entry.owner.submissions.filter(idempotency_key=key).first()):
        if earlier.fingerprint == entry.fingerprint:
            raise AlreadySubmitted(earlier)
        raise Invalid(
            f"This idempotency key belongs to submission {earlier.pk}, "
            "which had another file, board or reading option. Use a new key."
        )
    if challenge:
        entry.team = admission.admit(entry.owner, challenge, entry.created_at)
    elif not entry.reference:
        (quota.check_models if is_model else quota.check)(entry.owner)


def read_file(
    entry: Submission, file: File[Any], id_map: File[Any] | None, options: dict[str, Any]
) -> dict[str, bytes]:
    """Notes on the entry how its file was read. Returns what to store, by name."""
    board = entry.board
    if board.dataset.challenge:
        admission.check_takes_files(board.dataset.challenge)
    check_size(file.size)
    if id_map:
        check_size(id_map.size, "The id map")
    dataset = labels.for_reading(board.newest_version)

    @cache
    def load() -> PredictionFile:
        id_map_data = None if id_map is None else b"".join(id_map.chunks())
        return PredictionFile(b"".join(file.chunks()), id_map_data, dataset, board.task, **options)

    is_large = file.size + (id_map.size if id_map else 0) > workload.LARGE_BYTES
    reading = None if is_large else workload.try_briefly(load().check, dataset)
    if reading is None:
        entry.costly = True
        with workload.slot(workload.POST_SLOTS):
            reading = workload.read_costly(lambda: load().check)
    loaded = load()
    entry.reading = reading.to_dict()
    entry.file_name = storable(file.name or "predictions").rpartition("/")[2][-255:]
    entry.file_size = len(loaded.data)
    entry.file = f"uploads/{entry.pk}"
    contents = {str(entry.file): loaded.data}
    if loaded.id_map is not None:
        entry.id_map = f"uploads/{entry.pk}.id-map"
        contents[str(entry.id_map)] = loaded.id_map
    return contents


def save_and_queue(entry: Submission) -> None:
    # The locks on the owner and the challenge make the quota, the idempotency key and the deadline exact.
    if not User.objects.select_for_update(no_key=True).filter(pk=entry.owner_id).values_list("pk"):
        raise Invalid("This account has been deleted.")
    if challenge_id := entry.board.dataset.challenge_id:
        admit(entry, challenges.lock(challenge_id), bool(entry.model))
    else:
        entry.created_at = timezone.now()
        admit(entry, None, bool(entry.model))
    versions = boards.live_versions(boards.lock(entry.board_id))
    if not versions:
        raise Unavailable("The site is being upgraded to a new scoring protocol. Try again in a minute.", 60)
    entry.save(force_insert=True)
    evaluations = [Evaluation.objects.create(submission=entry, version=version) for version in versions]
    entry.evaluation = evaluations[0]
    entry.save(update_fields=["evaluation"])
    if not entry.reference:
        quota.count_upload(entry)
    if entry.model:
        model_uploads.queue(entry)
    else:
        transaction.on_commit(wake_workers)
