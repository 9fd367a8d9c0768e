"""Who may sign in, and what a new password does."""

from typing import Any

from allauth.account import signals
from allauth.account.stages import EmailVerificationStage
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Q
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html

from .mail import MailAdapter
from .services import signups


class AccountAdapter(MailAdapter):
    error_messages = MailAdapter.error_messages | {
        "too_many_login_attempts": "Too many failed login attempts. Wait 5 minutes, and try again."
    }

    def get_login_stages(self) -> list[str]:
        return [f"{__name__}.{ConfirmAddress.__name__}"]

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """Guesses count against one password, so a new one works at once, whoever sets it."""
        login = credentials.get("email") or credentials.get("username") or ""
        named = Q(username__iexact=login) | Q(email__iexact=login) | Q(emailaddress__email=login.lower())
        hashes = set(User.objects.filter(named).values_list("password", flat=True))
        # Where two accounts claim an address, one must not clear the count of guesses at the other.
        password_hash = hashes.pop() if len(hashes) == 1 else ""
        return super()._get_login_attempts_cache_key(request, **credentials) + password_hash


class ConfirmAddress(EmailVerificationStage):
    def handle(self) -> tuple[HttpResponse | None, bool]:
        # The first administrator, and whoever signed up before the site had mail, may have no address.
        if not self.login.user.email:
            return None, True
        response, resumable = super().handle()
        if response:
            signups.remember_waiting(self.request.session, self.login.user)
        return response, resumable


@receiver([signals.password_reset, signals.password_changed, signals.password_set])
def mention_tokens(request: HttpRequest, user: User, **_: Any) -> None:
    if user.tokens.exists():
        advice = 'Your API tokens go on working. If they may be stolen, <a href="{}">revoke them</a>.'
        messages.warning(request, format_html(advice, reverse("tokens")))
