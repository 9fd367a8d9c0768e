"""An upload counts from when its last byte arrives. Until it is an entry, the close waits for it."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import DatabaseError, transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from ..errors import OUTAGES, Unavailable
from ..models import Challenge, PendingUpload, Phase, Submission

ARRIVED_AT = "ssdd.arrived_at"  # in a request's META
NOTED_WITHIN = timedelta(seconds=2)  # a request that waits for a thread has its row by then
NOTE_LASTS = timedelta(seconds=20)  # unless its process lives to renew it
# An upload that the server failed keeps its time for a while after each try, but not for ever.
KEPT_AFTER_A_TRY, KEPT_AT_MOST = timedelta(seconds=90), timedelta(minutes=15)


class Arrival(NamedTuple):
    time: datetime
    key: str  # for idempotency


def time_of(request: HttpRequest) -> datetime:
    return request.META.get(ARRIVED_AT) or timezone.now()


def pending() -> QuerySet[PendingUpload]:
    return PendingUpload.objects.filter(expires_at__gt=timezone.now())


def any_pending(deadline: datetime) -> bool:
    return pending().filter(arrived_at__lt=deadline).exists()


def note_waiting(waiting: Sequence[Arrival], noted: list[int]) -> list[int]:
    """Replaces a web process's notes of its unanswered requests. Far from a deadline, it writes nothing."""
    now = timezone.now()
    closing = Phase.objects.filter(closes__lt=now + NOTE_LASTS, challenge__closed_at=None)
    if waiting and not closing.filter(closes__gt=min(one.time for one in waiting)).exists():
        waiting = []
    if not (waiting or noted):
        return []
    with transaction.atomic():
        PendingUpload.objects.filter(pk__in=noted).delete()
        notes = PendingUpload.objects.bulk_create(
            PendingUpload(arrived_at=one.time, expires_at=timezone.now() + NOTE_LASTS, key=hashed(one.key))
            for one in waiting
        )
    return [note.pk for note in notes]


def first_arrival(entry: Submission, challenge: Challenge) -> datetime:
    """The time of this try, or of an earlier one with the same key and file that got no final answer."""
    if not entry.idempotency_key:
        return entry.created_at
    if challenge.phase_at(entry.created_at) is None:
        refuse_to_overtake(entry, challenge)
    earlier = tries_of(entry).order_by("arrived_at").first()
    return min(entry.created_at, earlier.arrived_at) if earlier else entry.created_at


def refuse_to_overtake(entry: Submission, challenge: Challenge) -> None:
    """A second try must not be told that it is late while the first, which was in time, still waits."""
    closes = [phase.closes for phase in challenge.phases.all() if phase.closes <= entry.created_at]
    if not closes:
        return
    time.sleep(max(0, (closes[-1] + NOTED_WITHIN - timezone.now()).total_seconds()))
    notes = pending().filter(user=None, key=hashed(entry.idempotency_key), arrived_at__lt=closes[-1])
    saved = entry.owner.submissions.filter(idempotency_key=entry.idempotency_key)
    if notes.exists() and not (tries_of(entry).exists() or saved.exists()):  # a note can be a moment old
        raise Unavailable("An earlier try of this upload is still waiting for its turn. Try again soon.", 2)


def tries_of(entry: Submission) -> QuerySet[PendingUpload]:
    key = hashed(entry.idempotency_key)
    return pending().filter(user=entry.owner_id, key=key, fingerprint=entry.fingerprint)


@contextmanager
def keeping_time(entry: Submission) -> Iterator[None]:
    """If the server fails or dies during the block, the same upload sent again has this one's time."""
    if not entry.idempotency_key:
        yield
        return

    def expiry() -> datetime:
        return min(timezone.now() + KEPT_AFTER_A_TRY, entry.created_at + KEPT_AT_MOST)

    own = PendingUpload.objects.create(
        arrived_at=entry.created_at,
        expires_at=expiry(),
        user=entry.owner,
        key=hashed(entry.idempotency_key),
        fingerprint=entry.fingerprint,
    )
    is_answered = True
    try:
        yield
    except (Unavailable, *OUTAGES):
        is_answered = False
        raise
    finally:
        with suppress(DatabaseError):  # the row then just expires
            if is_answered:
                tries_of(entry).delete()
            else:
                PendingUpload.objects.filter(pk=own.pk).update(expires_at=expiry())


def hashed(key: str) -> str:
    return hashlib.sha256(" ".join(key.split()).encode()).hexdigest()


def forget_expired() -> None:
    PendingUpload.objects.filter(expires_at__lt=timezone.now()).delete()
