"""A challenge's results and all that its teams uploaded, as one zip that is made while it is sent.

challenge.json          its settings and phases
results/PART-TASK.csv   the public and the final boards, on each subset
teams.csv, entries.csv  every team and every upload
split.csv               the part that each test image is in
files/TEAM/ENTRY/       the uploaded files
"""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from django.utils import timezone
from django.utils.text import slugify

from ssdd_eval import TASKS
from ssdd_eval.present.tables import BYTE_ORDER_MARK, csv_lines

from ..errors import LostFile
from ..models import DETAIL_FIELDS, Board, Challenge, Evaluation, Submission, Team
from . import files, labels, leaderboard
from .account_export import as_json
from .challenge_data import EDITED_FIELDS
from .challenge_file import in_utc

CHUNK_BYTES = 2**20
ROW_FIELDS = ("rank", "team", "public_rank", "method", "owner", "id", "verdict")
COSTS = ("parameters", "gflops", "milliseconds")
ENTRY_COLUMNS = (
    "id", "team_id", "team", "owner", "task", "created_at", "status", "hold", "picked", "metric",
    "public_score", "final_id", "final_score", "file", "file_name", "model", "verified",
    *(f"measured_{key}" for key in COSTS), *DETAIL_FIELDS,
)  # fmt: skip


@dataclass(frozen=True)
class Contents:
    """All that comes from the database, so that sending needs no connection. Keys are names in the zip."""

    texts: dict[str, str]
    stored: dict[str, str]  # each file's name in the storage


def contents_of(challenge: Challenge) -> Contents:
    boards = Board.objects.filter(dataset__challenge=challenge).select_related("dataset", "version__snapshot")
    uploads = Submission.objects.filter(board__dataset=challenge.dataset).order_by("created_at")
    entries = list(uploads.select_related("team", "owner", "board", "evaluation", "final__evaluation"))
    texts = {
        "challenge.json": as_json(describe(challenge)),
        "teams.csv": teams_table(challenge),
        "entries.csv": as_csv(ENTRY_COLUMNS, map(entry_line, entries)),
    }
    with suppress(LostFile):
        texts["split.csv"] = split_table(boards)
    for board in boards:
        if challenge.finished_at or not board.dataset.is_final:
            part = "final" if board.dataset.is_final else "public"
            texts[f"results/{part}-{board.task}.csv"] = results(board)
    stored = {
        path: str(getattr(entry, field)) for entry in entries for field, path in files_of(entry).items()
    }
    return Contents(texts, stored)


def as_csv(headings: Sequence[str], lines: Iterable[Iterable[object]]) -> str:
    return BYTE_ORDER_MARK + "".join(csv_lines([headings, *lines]))


def describe(challenge: Challenge) -> dict[str, Any]:
    return {
        "format": 1,
        "exported_at": timezone.now(),
        **{
            key: getattr(challenge, key)
            for key in ("name", *EDITED_FIELDS, "stage", "closed_at", "finished_at")
        },
        "phases": list(challenge.phases.values("name", "opens", "closes", "daily_quota")),
    }


def teams_table(challenge: Challenge) -> str:
    def line(team: Team) -> list[object]:
        members = [member.user.username for member in team.memberships.all() if member.active]
        return [
            team.pk,
            team.name,
            " ".join(members),
            team.disqualified_at is not None,
            team.disqualified_for,
        ]

    teams = challenge.teams.order_by("pk").prefetch_related("memberships__user")
    return as_csv(["team_id", "team", "members", "disqualified", "reason"], map(line, teams))


def entry_line(entry: Submission) -> list[object]:
    final: Submission | None = getattr(entry, "final", None)
    values = {
        "task": entry.board.task,
        "team": entry.team and entry.team.name,
        "owner": entry.owner.username,
        "created_at": in_utc(entry.created_at),
        "metric": entry.board.ranking_metric.key,
        "public_score": score(entry.evaluation),
        "final_id": final and final.pk,
        "final_score": final and score(final.evaluation),
        **{field: files_of(entry).get(field) for field in ("file", "model")},
        **{f"measured_{key}": (entry.cost or {}).get(key) for key in COSTS},
    }
    return [values[column] if column in values else getattr(entry, column) for column in ENTRY_COLUMNS]


def score(evaluation: Evaluation | None) -> float | None:
    return evaluation.ranking_value if evaluation else None


def files_of(entry: Submission) -> dict[str, str]:
    """The path in the zip, by field. Of the names that users chose, it keeps only letters and digits."""
    team = f"{entry.team.pk}-{slugify(entry.team.name)[:40]}".rstrip("-") if entry.team else "no-team"
    suffixes = PurePosixPath(entry.file_name).suffixes[-2:]
    ending = "".join(one for one in suffixes if re.fullmatch(r"\.[A-Za-z0-9]{1,8}", one))
    names = {"file": f"predictions{ending}", "id_map": "id-map.json", "model": "model.onnx"}
    return {
        field: f"files/{team}/{entry.pk}/{name}" for field, name in names.items() if getattr(entry, field)
    }


def split_table(boards: Iterable[Board]) -> str:
    parts = {"private" if board.dataset.is_final else "public": board.version for board in boards}
    sides = [
        (name, part) for part, version in parts.items() for name in labels.for_scoring(version).test.names
    ]
    return as_csv(["image", "part"], sorted(sides))


def results(board: Board) -> str:
    metrics, key = list(TASKS[board.task].metrics), board.ranking_metric.key
    lines = [
        [
            subset,
            *(getattr(row, name) for name in ROW_FIELDS),
            *(row.interval or (None, None)),
            *(row.metrics[metric] for metric in metrics),
        ]
        for subset in board.version.subsets
        for row in leaderboard.every_row(board, subset)
    ]
    return as_csv(["subset", *ROW_FIELDS, f"{key}_low", f"{key}_high", *metrics], lines)


class Pipe(io.RawIOBase):
    """Keeps what is written until it is taken."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self.chunks.append(bytes(data))
        return len(data)

    def take(self) -> list[bytes]:
        taken, self.chunks = self.chunks, []
        return taken


def as_zip(contents: Contents) -> Iterator[bytes]:
    pipe = Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, text in contents.texts.items():
            archive.writestr(path, text)
        for _ in copy_files(contents.stored, archive):
            yield from pipe.take()
    yield from pipe.take()


def copy_files(stored: Mapping[str, str], archive: zipfile.ZipFile) -> Iterator[None]:
    """Pauses after each chunk. A lost file is noted in its place, and costs none of the others."""
    for path, name in stored.items():
        try:
            source = files.open_stored(name)
        except LostFile as error:
            archive.writestr(f"{path}.missing.txt", str(error))
            continue
        with source, archive.open(path, "w") as target:
            while chunk := source.read(CHUNK_BYTES):
                target.write(chunk)
                yield
