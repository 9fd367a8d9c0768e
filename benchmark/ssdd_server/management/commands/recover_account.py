from argparse import ArgumentParser
from typing import Any

from ...services import accounts
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Let a user sign in again: activate the account, and print a new password for it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--admin", action="store_true", help="also make the user an administrator")

    def run(self, **options: Any) -> None:
        recovery = accounts.recover(options["user"], as_administrator=options["admin"])
        if address := recovery.removed_address:
            self.stdout.write(f"The unconfirmed address {address} is removed from the account.")
        self.stdout.write(f"Username: {recovery.username}\nPassword: {recovery.password}")
