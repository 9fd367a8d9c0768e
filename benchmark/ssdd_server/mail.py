"""How accounts behave with a mail server, with a broken one, and with none."""

import logging
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.stages import EmailVerificationStage
from allauth.account.views import password_reset
from allauth.core import context
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

log = logging.getLogger(__name__)

NO_MAIL = "This site sends no e-mail. Ask its staff to set a new password for you."
NOT_SENT = "The e-mail could not be sent, as the mail server did not take it. Try again in a few minutes."


class AccountAdapter(DefaultAccountAdapter):
    def send_mail(self, *arguments: Any, **options: Any) -> None:
        try:
            super().send_mail(*arguments, **options)
        except OSError:  # SMTP's errors among them
            log.exception("could not send mail")
            messages.error(context.request, NOT_SENT)

    def get_login_stages(self) -> list[str]:
        return [f"{__name__}.{VerifyAnyAddress.__name__}"]


class VerifyAnyAddress(EmailVerificationStage):
    """The first administrator, and whoever signed up before the site had mail, may have no address."""

    def handle(self) -> tuple[HttpResponse | None, bool]:
        return super().handle() if self.login.user.email else (None, True)


def reset_password(request: HttpRequest) -> HttpResponse:
    if settings.SSDD_SENDS_MAIL:
        return password_reset(request)
    return render(request, "400.html", {"reason": NO_MAIL, "status": 404}, status=404)
