import sys
import tempfile
import zipfile
from argparse import ArgumentParser
from itertools import count
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError

from ...models import Dataset
from ...services import backup
from ...services.integrity import name_files
from ...storage import sync
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Write the database and every stored file to one zip. The site may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="the zip to write, or - for standard output")
        parser.add_argument(
            "--allow-missing", action="store_true", help="succeed although some stored files are lost"
        )

    def run(self, **options: Any) -> None:
        # Under cron, a forgotten variable must not replace a good backup with one of an empty site.
        if not (User.objects.exists() or Dataset.objects.exists()):
            raise CommandError("This site is empty. Are SSDD_HOME and DATABASE_URL those of your site?")
        name, allow_missing = options["file"], options["allow_missing"]
        if name == "-":
            manifest, written = backup.write(sys.stdout.buffer), None
        else:
            manifest, written = write_file(Path(name), allow_missing)
        if not manifest.missing:
            self.stderr.write(f"Backed up the database and {len(manifest.files)} files.", str)
            return
        lost = f"It lacks these files, which are missing or damaged in storage:{name_files(manifest.missing)}"
        if written and written != Path(name):
            why = ", which has files that this one lacks" if allow_missing else ""
            raise CommandError(
                f"The backup is incomplete, so it went to {written} and not to {name}{why}. {lost}"
            )
        if not allow_missing:
            raise CommandError(f"The backup is incomplete. {lost}")
        self.stderr.write(f"The backup is incomplete. {lost}", str)


def write_file(path: Path, allow_missing: bool) -> tuple[backup.Manifest, Path]:
    """Readable by its owner alone. An earlier backup of that name stays until this one is on the disk."""
    if not may_replace(path, missing=[]):
        raise CommandError(f"{path} exists and is not a backup. Name a new file.")
    with tempfile.TemporaryDirectory(prefix=f".{path.name}-", dir=path.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        with draft.open("wb") as file:
            manifest = backup.write(file)
        sync(draft)
        if manifest.missing and not (allow_missing and may_replace(path, manifest.missing)):
            path = name_for_incomplete(path, manifest.missing)
        draft.replace(path)
    sync(path.parent)
    return manifest, path


def name_for_incomplete(path: Path, missing: list[str]) -> Path:
    names = (path.with_stem(f"{path.stem}.incomplete-{number}") for number in count(1))
    return next(name for name in names if may_replace(name, missing))


def may_replace(path: Path, missing: list[str]) -> bool:
    """Only a backup, and none that has a file which the new one lacks: that may be its last copy."""
    if not path.exists():
        return True
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as earlier:
        members = set(earlier.namelist())
    return backup.MANIFEST in members and members.isdisjoint(f"files/{name}" for name in missing)
