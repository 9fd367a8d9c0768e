from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.db import transaction

from ...services import accounts, tokens
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Print a new API token for a user, who is created if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--name", default="create_token", help="what the token is for")

    def run(self, **options: Any) -> None:
        with transaction.atomic():
            user = accounts.get_or_create(options["user"])
            if not user.is_active:
                raise CommandError(f"The account {user.username} is disabled.")
            secret = tokens.create(user, options["name"])
        self.stdout.write(secret)
