from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from ssdd_eval.options import with_flags

from ...models import Board
from ...services import challenge_loading, exposure, rescoring
from ...services.challenge_file import Mistakes, in_utc
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Load a challenge from its TOML file, or apply the edits in that file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="the challenge's TOML file")
        parser.add_argument(
            "--revert",
            action="store_true",
            help="allow this load to undo an edit from the admin, or a correction of the labels",
        )

    def run(self, **options: Any) -> None:
        self.load(options["file"], revert=options["revert"])

    def load(self, file: Path, *, revert: bool = False) -> None:
        try:
            loaded = challenge_loading.load(Path(file), revert=revert)
        except Mistakes as error:
            lines = "".join(f"\n  {with_flags(line)}" for line in error.lines)
            raise CommandError(f"{file} was not loaded, and nothing has changed.{lines}") from error
        challenge, write = loaded.challenge, self.stdout.write
        if loaded.is_new:
            write(f"Loaded {challenge}.")
        else:
            write(f"Edited {challenge}:" if loaded.changes else f"Nothing has changed in {challenge}.")
            for change in loaded.changes:
                write(f"  {change}")
        for phase in challenge.phases.all():
            write(
                f"{phase}: {in_utc(phase.opens)} to {in_utc(phase.closes)}, daily quota {phase.daily_quota}"
            )
        for note in loaded.notes:
            write(note)
        moving = Board.objects.filter(dataset__challenge=challenge).exclude(next_version=None)
        if rescoring.stale_entries().filter(board__in=moving).exists():
            write("Its entries have scores on the earlier labels. Run `ssdd-server rescore`.")
        write(f"{challenge.stage.label}: {settings.SSDD_SITE_URL}{challenge.get_absolute_url()}")
        for warning in exposure.warnings(challenge):
            self.stderr.write(f"Warning: {warning}", self.style.WARNING)
