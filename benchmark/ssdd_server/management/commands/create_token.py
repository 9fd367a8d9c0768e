from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import transaction

from ...services import tokens
from ...services.validation import validate
from ..base import SiteCommand


class Command(SiteCommand):
    help = "Print a new API token for a user, who is created if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--name", default="create_token", help="what the token is for")

    def run(self, **options: Any) -> None:
        with transaction.atomic():
            user = User.objects.filter(username__iexact=options["user"]).first()
            if user is None:
                user = User()
                validate(user, {"username": options["user"]})
                user.set_unusable_password()
                user.save()
            if not user.is_active:
                raise CommandError(f"The account {user.username} is disabled.")
            secret = tokens.create(user, options["name"])
        self.stdout.write(secret)
