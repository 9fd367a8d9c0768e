import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from ...locks import set_up_lock
from ...models import Dataset
from ...services import accounts
from ...serving import roles, startup
from ...serving.supervisor import supervise
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Migrate, load the data, and run the site, a worker and the sweep until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--no-worker", action="store_true", help="leave the scoring to `worker` processes"
        )
        parser.add_argument("--no-sweep", action="store_true", help="leave the sweep to a `sweep` process")

    def run(self, **options: Any) -> None:
        listener = listen()
        with set_up_lock():
            startup.prepare_boards()
            admin = accounts.create_first_administrator()
        if admin:
            self.stdout.write("Administrator: {}  Password: {}  (shown only this once)".format(*admin))
        processes = roles.web(listener)
        if not options["no_worker"]:
            processes |= roles.workers()
        if not options["no_sweep"]:
            processes |= roles.sweeper()
        startup.warm_up()
        names = ", ".join(dataset.name for dataset in Dataset.objects.all())
        self.stdout.write(f"Serving {names} at {settings.SSDD_SITE_URL}/  (Ctrl-C stops it)")
        self.stdout.flush()
        supervise(processes)


def listen() -> socket.socket:
    host, port = settings.SSDD_BIND, settings.PORT
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}:{port}: {error}. Set PORT to use another.") from error
