import json
from typing import Any

from django.core.management import CommandError

from ...health import check_health
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Print what /healthz would, as seen from this machine. The exit status is 1 if it is failing."
    migrates = False

    def run(self, **options: Any) -> None:
        found = check_health()
        self.stdout.write(json.dumps(found))
        if found["status"] == "failing":
            raise CommandError("Uploads are not being scored.")
