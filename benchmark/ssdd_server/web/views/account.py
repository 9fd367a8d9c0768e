"""A user's tokens and data, and deleting the account."""

import secrets

from allauth.account.decorators import reauthentication_required
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from ... import policy
from ...errors import Invalid
from ...services import account_export, accounts, tokens
from ..forms import DeleteAccountForm, TokenForm
from ..request_handling import SignedIn, errors_as_pages, set_page_cookie

SEED_COOKIE = "token_seed"


@login_required
@never_cache
def token_list(request: SignedIn) -> HttpResponse:
    """A new token is shown after a redirect, so that reloading makes no other."""
    form = TokenForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        seed = secrets.token_hex(32)
        try:
            tokens.create(request.user, form.cleaned_data["name"], _secret_from(request, seed))
        except Invalid as error:
            form.add_error(None, str(error))
        else:
            onward = redirect("tokens")
            set_page_cookie(request, onward, SEED_COOKIE, seed, 600)
            return onward
    context = {"form": form, "secret": _new_secret(request), "tokens": request.user.tokens.all()}
    page = render(request, "web/tokens.html", context)
    if SEED_COOKIE in request.COOKIES:
        page.delete_cookie(SEED_COOKIE, request.path)
    return page


def _secret_from(request: SignedIn, seed: str) -> str:
    """The site remembers its answer, with the seed, for a second click. It never stores the CSRF secret."""
    get_token(request)
    return tokens.derive(seed, request.META["CSRF_COOKIE"])


def _new_secret(request: SignedIn) -> str:
    secret = _secret_from(request, request.COOKIES.get(SEED_COOKIE, ""))
    return secret if request.user.tokens.filter(sha256=tokens.digest(secret)).exists() else ""


@login_required
@require_POST
def revoke_token(request: SignedIn, id: int) -> HttpResponse:
    if token := request.user.tokens.filter(pk=id).first():
        tokens.revoke(request.user, token.pk)
        messages.success(request, f"The token “{token.name}” no longer works.")
    else:
        messages.info(request, "That token is not among yours any more.")
    return redirect("tokens")


@login_required
@require_safe
def account_data(request: SignedIn) -> HttpResponse:
    return render(
        request, "web/account_data.html", {"entries": policy.editable_entries(request.user).count()}
    )


@login_required
@require_POST
@errors_as_pages
def export_account(request: SignedIn) -> FileResponse:
    return FileResponse(account_export.export(request.user), as_attachment=True, filename="ssdd-account.zip")


@login_required
@reauthentication_required
def delete_account(request: SignedIn) -> HttpResponse:
    form = DeleteAccountForm(request.user.username, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            accounts.delete(request.user)
        except Invalid as error:
            form.add_error(None, str(error))
        else:
            logout(request)
            messages.success(request, "Your account, its entries and their files are deleted.")
            return redirect("home")
    context = {
        "form": form,
        "entries": policy.editable_entries(request.user).count(),
        "has_teams": policy.memberships(request.user).exists(),
    }
    return render(request, "web/delete_account.html", context)
