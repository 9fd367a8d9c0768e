"""Commands that cannot be undone. Each says what it will do, and does it only with --yes."""

from argparse import ArgumentParser
from typing import Any, cast

from django.core.management import CommandError

from ..errors import NotFound
from ..models import Challenge, Dataset
from ..services import files, removal
from .base import SiteCommand


class ConfirmingCommand(SiteCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="its name in addresses")
        parser.add_argument(
            "--yes", action="store_true", help="do it; without this, only say what would happen"
        )

    def stop_unless(self, is_confirmed: bool) -> None:
        if not is_confirmed:
            raise CommandError("Nothing was done. This cannot be undone, so add --yes to do it.")


class RemovingCommand(ConfirmingCommand):
    model: type[Dataset | Challenge]

    def run(self, **options: Any) -> None:
        if removal.was_removed(options["name"]):
            files.remove_abandoned()  # in case that removal was cut short
            self.stdout.write(f"{options['name']} has already been removed.")
            return
        target = find(self.model, options["name"])
        counts = removal.what_goes(target)
        self.stdout.write(f"With {target} go:")
        for what, count in counts.items():
            self.stdout.write(f"  {what}: {count:,}")
        self.stop_unless(options["yes"])
        self.stdout.write(removal.remove(target))


def find[T: Dataset | Challenge](model: type[T], name: str) -> T:
    by_name = {str(row): cast(T, row) for row in model.objects.all()}
    if name not in by_name:
        raise NotFound(
            f"There is no {model._meta.verbose_name} {name!r}. The site has: {', '.join(by_name) or 'none'}."
        )
    return by_name[name]
