"""All that the site keeps about a user, as a download."""

import json
import shutil
import tempfile
import zipfile
from typing import IO, Any

from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django.core.serializers.json import DjangoJSONEncoder
from django.utils.text import get_valid_filename

from .. import policy
from ..errors import LostFile
from ..models import DETAIL_FIELDS, Status, Submission
from . import display, files, workload

ACCOUNT_FIELDS = ("username", "first_name", "last_name", "email", "date_joined", "last_login")
EXPORTED_FIELDS = (
    "id", "created_at", "public", "status", "hold", "review_note", "file_name", "model_name",
    "model_offered", "verified", "cost", *DETAIL_FIELDS,
)  # fmt: skip


def export(user: User) -> IO[bytes]:
    """A zip of all that the site keeps about the user. Closing the file removes it."""
    file = tempfile.TemporaryFile()  # noqa: SIM115
    with (
        workload.slot(workload.POST_SLOTS),
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr("account.json", as_json(describe_account(user)))
        for entry in user.submissions.filter(source=None).select_related("board__dataset", "evaluation"):
            folder = f"submissions/{entry.pk}"
            archive.writestr(f"{folder}/submission.json", as_json(describe_entry(user, entry)))
            uploads = {}
            if policy.can_download(user, entry):
                uploads[get_valid_filename(f"upload-{entry.file_name}")] = entry.file
            if entry.model:
                uploads[get_valid_filename(f"model-{entry.model_name}")] = entry.model
            if entry.id_map:
                uploads["id-map.json"] = entry.id_map
            for name, upload in uploads.items():
                add_upload(archive, f"{folder}/{name}", str(upload))
    file.seek(0)
    return file


def add_upload(archive: zipfile.ZipFile, member: str, stored_name: str) -> None:
    """A lost file must not cost its owner all the others."""
    try:
        source = files.open_stored(stored_name)
    except LostFile as error:
        archive.writestr(f"{member}.missing.txt", str(error))
        return
    with source, archive.open(member, "w", force_zip64=True) as target:
        shutil.copyfileobj(source, target)


def describe_account(user: User) -> dict[str, Any]:
    addresses = EmailAddress.objects.filter(user=user).order_by("pk")
    return {
        "format": 1,
        **{name: getattr(user, name) for name in ACCOUNT_FIELDS},
        "addresses": list(addresses.values("email", "primary", "verified")),
        "tokens": list(user.tokens.values("name", "created_at", "last_used_at")),
        "teams": [
            {
                "challenge": one.challenge.name,
                "team": one.team.name,
                "active": one.active,
                "accepted_rules_at": one.accepted_rules_at,
            }
            for one in user.memberships.select_related("challenge", "team").order_by("pk")
        ],
    }


def describe_entry(user: User, entry: Submission) -> dict[str, Any]:
    history = [
        {
            "version": evaluation.version.number,
            "status": evaluation.status,
            "finished_at": evaluation.finished_at,
            "error": evaluation.error,
            "report": display.scores(user, entry.board, evaluation)
            if evaluation.status == Status.SCORED
            else None,
        }
        for evaluation in entry.evaluations.select_related("version", "result").order_by("id")
    ]
    fields = {name: getattr(entry, name) for name in EXPORTED_FIELDS}
    return {
        "dataset": entry.board.dataset.name,
        "task": entry.board.task,
        **fields,
        "reading": entry.reading if policy.can_download(user, entry) else None,
        "hold_reason": display.hold_reason(user, entry),
        "team": entry.team.name if entry.team else None,
        "evaluations": history,
    }


def as_json(value: dict[str, Any]) -> str:
    return json.dumps(value, cls=DjangoJSONEncoder, ensure_ascii=False, indent=1)
