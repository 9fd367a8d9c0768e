import secrets
from argparse import ArgumentParser
from typing import Any

from allauth.account.models import EmailAddress
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import transaction

from ..base import SiteCommand


class Command(SiteCommand):
    help = "Let a user sign in again: activate the account, and print a new password for it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--admin", action="store_true", help="also make the user an administrator")

    def run(self, **options: Any) -> None:
        password = secrets.token_urlsafe(12)
        with transaction.atomic():
            user = find_user(options["user"])
            user.is_active = True
            user.set_password(password)
            if options["admin"]:
                user.is_staff = user.is_superuser = True
            addresses = EmailAddress.objects.filter(user=user)
            # It would have to be confirmed first, and the mail may be what is broken.
            if settings.SSDD_SENDS_MAIL and user.email and not addresses.filter(verified=True).exists():
                self.stdout.write(f"The unconfirmed address {user.email} is removed from the account.")
                addresses.delete()
                user.email = ""
            user.save()
        self.stdout.write(f"Username: {user.username}\nPassword: {password}")


def find_user(name: str) -> User:
    people = User.objects.exclude(username__contains=" ")  # the site's own stand-ins have a space
    if user := people.select_for_update().filter(username__iexact=name).first():
        return user
    admins = ", ".join(people.filter(is_superuser=True).values_list("username", flat=True))
    raise CommandError(f"There is no account {name}. The site's administrators are: {admins or 'none'}.")
