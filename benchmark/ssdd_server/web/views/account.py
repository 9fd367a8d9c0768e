from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from ...errors import Invalid
from ...services import tokens
from ..forms import TokenForm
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
