"""The reference detectors become verified as any model does: the site runs them.

Until then, and on a site that cannot run models, their entries stand on the predictions that are shipped.
"""

import hashlib
import logging
from contextlib import suppress
from datetime import timedelta
from functools import cache

from django.conf import settings
from django.core.files.base import ContentFile
from django.db.models.functions import Now

from ssdd_baselines.shipped_models import NAMES, model_bytes

from ..errors import Invalid
from ..models import ReferenceDetector, Submission
from . import entries, files, model_status, model_uploads, references

log = logging.getLogger(__name__)

RETRY_AFTER = timedelta(hours=1)  # a run that failed through the server's fault
MODEL_FIELDS = ("model", "model_name", "model_size", "model_sha256")


def queue_missing() -> None:
    """For the sweep, so that it never delays a start. The smallest network comes first."""
    if not settings.SSDD_RUN_REFERENCES:
        return
    detectors = ReferenceDetector.objects.filter(name__in=NAMES).select_related(
        "submission", "board__dataset"
    )
    for detector in sorted(detectors, key=lambda one: (NAMES.index(one.name), one.board_id)):
        if detector.submission and not model_status.why_no_models(detector.board):
            try:
                bring_up_to_date(detector, detector.submission)
            except Exception:  # the sweep has other work, and tries again
                log.exception("could not queue a reference detector", extra={"detector": str(detector)})
    failed = Submission.objects.filter(reference=True, model_run__finished_at__lt=Now() - RETRY_AFTER)
    model_uploads.queue_again(failed)


def bring_up_to_date(detector: ReferenceDetector, entry: Submission) -> None:
    if not entry.model:
        with suppress(Invalid):  # the staff have just deleted it, or another sweep was first
            attach_model(entry, detector.name)
    elif entry.model_sha256 != digest_of(detector.name):  # this release ships another network
        references.replace_with_shipped(detector.board, detector.name)


@cache
def digest_of(name: str) -> str:
    return hashlib.sha256(model_bytes(name)).hexdigest()


def attach_model(entry: Submission, name: str) -> None:
    contents = model_uploads.attach(entry, ContentFile(model_bytes(name), name=f"{name}.onnx"))
    fields = {field: getattr(entry, field) for field in MODEL_FIELDS}
    with files.storing(contents), entries.locked(entry):
        if not Submission.objects.filter(pk=entry.pk, model="").update(**fields, model_offered=True):
            raise Invalid(f"{entry} has a model already.")
        model_uploads.queue(entry)
