import sys
import tempfile
import zipfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError

from ...models import Dataset
from ...services import backup
from ...storage.disk import sync
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Write the database and every stored file to one zip. The site may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="the zip to write, or - for standard output")

    def run(self, **options: Any) -> None:
        # Under cron, a forgotten variable must not replace a good backup with one of an empty site.
        if not (User.objects.exists() or Dataset.objects.exists()):
            raise CommandError("This site is empty. Are SSDD_HOME and DATABASE_URL those of your site?")
        name = options["file"]
        manifest = backup.write(sys.stdout.buffer) if name == "-" else write_whole(Path(name))
        if manifest.missing:
            raise CommandError(
                f"The backup is written, but without {len(manifest.missing)} files that are gone from "
                f"storage, such as {manifest.missing[0]}. Its {backup.MANIFEST} lists them."
            )
        self.stderr.write(f"Backed up the database and {len(manifest.files)} files.", str)


def write_whole(path: Path) -> backup.Manifest:
    """Readable by its owner alone. An earlier backup of that name stays until this one is on the disk."""
    if path.exists() and not (zipfile.is_zipfile(path) and zipfile.Path(path, backup.MANIFEST).exists()):
        raise CommandError(f"{path} exists and is not a backup. Name a new file.")
    with tempfile.TemporaryDirectory(prefix=f".{path.name}-", dir=path.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        with draft.open("wb") as file:
            manifest = backup.write(file)
        sync(draft)
        draft.replace(path)
    sync(path.parent)
    return manifest
