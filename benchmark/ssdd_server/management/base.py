from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import OperationalError

from ssdd_eval import SSDDError
from ssdd_eval.options import with_flags

from ..errors import STORAGE_ERRORS
from ..serving.startup import migrate


class SiteCommand(BaseCommand):
    """Works on a new home too. A fault of its input or of a service ends in a message, not a traceback."""

    requires_system_checks: list[str] = []
    migrates = True

    def handle(self, *_: Any, **options: Any) -> None:
        try:
            if self.migrates:
                migrate()
            self.run(**options)
        except SSDDError as error:
            raise CommandError(with_flags(str(error))) from error
        except OperationalError as error:
            raise CommandError(f"The database failed: {error}") from error
        except STORAGE_ERRORS as error:
            raise CommandError(f"A file could not be read or written: {error}") from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=130) from None

    def run(self, **options: Any) -> None:
        raise NotImplementedError
