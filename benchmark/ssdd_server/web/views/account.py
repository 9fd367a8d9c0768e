from allauth.account.decorators import reauthentication_required
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from ...errors import Invalid
from ...services import account_export, accounts, tokens
from ..forms import DeleteAccountForm, TokenForm
from .lookups import SignedIn


@login_required
@never_cache
def token_list(request: SignedIn) -> HttpResponse:
    form, secret = TokenForm(request.POST if request.method == "POST" else None), ""
    if form.is_valid():
        try:
            # Shown in this answer and not after a redirect, which would have to store it.
            secret, form = tokens.create(request.user, form.cleaned_data["name"]), TokenForm()
        except Invalid as error:
            form.add_error(None, str(error))
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.all()}
    return render(request, "web/tokens.html", context)


@login_required
@require_POST
def revoke_token(request: SignedIn, id: int) -> HttpResponse:
    token = get_object_or_404(request.user.tokens, pk=id)
    tokens.revoke(request.user, token.pk)
    messages.success(request, f"The token “{token.name}” no longer works.")
    return redirect("tokens")


@login_required
@require_safe
def account_data(request: SignedIn) -> HttpResponse:
    return render(request, "web/account_data.html", {"entries": request.user.submissions.count()})


@login_required
@require_POST
def export_account(request: SignedIn) -> FileResponse:
    return FileResponse(account_export.export(request.user), as_attachment=True, filename="ssdd-account.zip")


@login_required
@reauthentication_required
def delete_account(request: SignedIn) -> HttpResponse:
    form = DeleteAccountForm(request.user.username, request.POST if request.method == "POST" else None)
    if form.is_valid():
        accounts.delete(request.user)
        logout(request)
        messages.success(request, "Your account, its entries and their files are deleted.")
        return redirect("home")
    context = {"form": form, "entries": request.user.submissions.count()}
    return render(request, "web/delete_account.html", context)
