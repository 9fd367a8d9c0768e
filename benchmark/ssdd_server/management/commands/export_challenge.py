import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from ...services import challenge_export, challenges
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Write a challenge's results, its teams and all their files to one zip."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the challenge's name")
        parser.add_argument("file", help="a new zip to write, or - for standard output")

    def run(self, **options: Any) -> None:
        contents = challenge_export.contents_of(challenges.find(options["name"]))
        chunks, path = challenge_export.as_zip(contents), Path(options["file"])
        if options["file"] == "-":
            sys.stdout.buffer.writelines(chunks)
            return
        if path.exists():
            raise CommandError(f"{path} exists. Name a new file.")
        with tempfile.NamedTemporaryFile(
            dir=path.parent, prefix=f".{path.name}-", delete_on_close=False
        ) as draft:
            draft.writelines(chunks)
            draft.close()
            Path(draft.name).replace(path)
        self.stdout.write(f"Wrote the results and {len(contents.stored):,} files to {path}.")
