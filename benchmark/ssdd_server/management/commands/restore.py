import shutil
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ...locks import set_up_lock
from ...models import Submission
from ...services.integrity import name_files
from ...services.restore import restore
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Fill an empty site from a backup. Its database and storage may be of another kind."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", help="the zip that `backup` wrote, or - for standard input")
        parser.add_argument(
            "--allow-missing", action="store_true", help="restore a backup that lacks some stored files"
        )

    def run(self, **options: Any) -> None:
        piped = options["file"] == "-"
        with tempfile.TemporaryFile() if piped else Path(options["file"]).open("rb") as file, set_up_lock():
            if piped:  # a zip is read from its end
                shutil.copyfileobj(sys.stdin.buffer, file)
            manifest = restore(file, allow_missing=options["allow_missing"])
        restored = f"Restored {Submission.objects.count()} entries and {len(manifest.files)} files"
        if manifest.missing:
            self.stdout.write(f"{restored}, but these files are missing:{name_files(manifest.missing)}")
        else:
            self.stdout.write(f"{restored}.")
