"""Sending an account's mail, and saying truthfully whether it went."""

import logging
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailConfirmationHMAC
from allauth.account.views import PasswordResetView, password_reset_done
from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from .errors import Unavailable

log = logging.getLogger(__name__)

NO_MAIL = "This site sends no e-mail. Ask its staff to set a new password for you."
NOT_SENT = "The e-mail to {} could not be sent. Check the address, or try again later."
TOO_SOON = "No new e-mail was sent, because one went to {} in the last 3 minutes."


class NotSent(Unavailable):
    """The mail server is down, or refused."""

    def __init__(self, address: str) -> None:
        super().__init__(NOT_SENT.format(address), 60)


class MailAdapter(DefaultAccountAdapter):
    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        try:
            super().send_mail(template_prefix, email, context)
        except OSError as error:  # SMTP's and TLS's errors among them
            log.exception("could not send mail")
            raise NotSent(email) from error

    def send_confirmation_mail(
        self, request: HttpRequest, emailconfirmation: EmailConfirmationHMAC, signup: bool
    ) -> None:
        """allauth's own cool-down and message are off, as it starts both whether or not the mail went."""
        address = emailconfirmation.email_address
        cool_down = {"action": "confirmation_mail", "key": address.email.lower()}
        if not settings.SSDD_SENDS_MAIL:
            messages.info(request, f"This site sends no e-mail, so {address.email} is kept unconfirmed.")
        elif not ratelimit.consume(request, **cool_down):
            messages.warning(request, TOO_SOON.format(address.email))
        else:
            try:
                # Only the address's reader learns that it belongs to another account.
                if address.can_set_verified():
                    super().send_confirmation_mail(request, emailconfirmation, signup)
                else:
                    self.send_account_already_exists_mail(address.email)
            except NotSent as error:
                ratelimit.clear(request, **cool_down)
                messages.error(request, str(error))
            else:
                messages.success(request, f"An e-mail was sent to {address.email}.")

    def add_message(
        self, request: HttpRequest, level: int, message_template: str | None = None, *args: Any, **kwargs: Any
    ) -> None:
        if message_template != "account/messages/email_confirmation_sent.txt":
            super().add_message(request, level, message_template, *args, **kwargs)


class ResetPassword(PasswordResetView):
    def form_valid(self, form: Form) -> HttpResponse:
        try:
            return super().form_valid(form)
        except NotSent as error:
            form.add_error(None, str(error))
            return self.form_invalid(form)


def reset_password(request: HttpRequest) -> HttpResponse:
    return ResetPassword.as_view()(request) if settings.SSDD_SENDS_MAIL else no_mail(request)


def reset_mail_sent(request: HttpRequest) -> HttpResponse:
    return password_reset_done(request) if settings.SSDD_SENDS_MAIL else no_mail(request)


def no_mail(request: HttpRequest) -> HttpResponse:
    return render(request, "400.html", {"reason": NO_MAIL, "status": 404}, status=404)


def template_context(request: HttpRequest) -> dict[str, bool]:
    return {"sends_mail": settings.SSDD_SENDS_MAIL}
