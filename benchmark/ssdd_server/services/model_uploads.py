"""Taking a model in place of predictions. No web process parses it, or has it whole in memory."""

import hashlib
import secrets
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet

from ssdd_eval import TASKS, TooLarge
from ssdd_eval.running import check_is_model, looks_like_model

from ..errors import Invalid
from ..jobs import broker
from ..models import ModelRun, Status, Submission
from .model_status import why_no_models
from .validation import storable


def is_model(file: File[Any]) -> bool:
    return looks_like_model(file.name or "", head_of(file))


def head_of(file: File[Any]) -> bytes:
    file.seek(0)
    head = file.read(64)
    file.seek(0)
    return head


def check(entry: Submission, file: File[Any], id_map: File[Any] | None, options: dict[str, Any]) -> None:
    if reason := why_no_models(entry.board):
        raise Invalid(reason)
    if id_map or options["box_format"] or options["angle"]:
        raise Invalid("A model needs no id map, box format or angle. They are for prediction files.")
    if file.size > settings.SSDD_MODEL_MB * 2**20:
        raise TooLarge(f"The model is over the limit of {settings.SSDD_MODEL_MB} MB.")
    check_is_model(head_of(file))
    threshold = options.get("threshold")
    TASKS[entry.board.task].check_threshold(threshold)
    entry.file_size = 0
    entry.reading = {"threshold": threshold}  # until its predictions are read


def attach(entry: Submission, file: File[Any]) -> dict[str, File[bytes]]:
    """Notes the model on the entry. Returns what to store, by name."""
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    entry.model_sha256, entry.model_size = digest.hexdigest(), file.size
    entry.model_name = storable(file.name or "model.onnx").rpartition("/")[2][-255:]
    entry.model = f"uploads/{entry.pk}.{secrets.token_hex(4)}.onnx"
    return {str(entry.model): file}


def queue(entry: Submission) -> None:
    ModelRun.objects.create(submission=entry)
    transaction.on_commit(partial(broker.wake_workers, channel=broker.MODELS))


def queue_again(entries: QuerySet[Submission]) -> None:
    """The models that failed through the server's fault. Any other would only fail again."""
    failed = ModelRun.objects.filter(submission__in=entries.values("pk"), server_at_fault=True)
    if count := failed.update(
        status=Status.QUEUED, attempts=0, server_at_fault=False, finished_at=None, error=""
    ):
        transaction.on_commit(partial(broker.wake_workers, count, broker.MODELS))


def predictions_name(entry: Submission) -> str:
    return f"{PurePosixPath(entry.model_name).stem[:200]}-predictions.json"
