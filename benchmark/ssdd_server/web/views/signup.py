"""Signing up, and correcting the address before it is confirmed."""

from typing import Any

from allauth.account import forms as allauth_forms
from allauth.account.adapter import get_adapter
from allauth.account.views import SignupView
from allauth.core import context, ratelimit
from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from ...locks import site_lock
from ...services import signups


class SignupForm(allauth_forms.SignupForm):
    replaces: User | None = None

    def clean_username(self) -> str:
        earlier = signups.never_used(self.cleaned_data["username"])
        if earlier and (signups.is_abandoned(earlier) or self.comes_from(earlier)):
            self.replaces = earlier
        return get_adapter().clean_username(self.cleaned_data["username"], shallow=bool(self.replaces))

    def comes_from(self, user: User) -> bool:
        if signups.waiting(context.request.session) == user:
            return True
        # Through the adapter, so that a wrong password counts as a guess.
        password = self.data.get("password1", "")
        return get_adapter().authenticate(context.request, username=user.username, password=password) == user

    def validate_unique_email(self, value: str) -> str:
        """A registered address makes an unconfirmed account too. Without one, its name would give it away."""
        return value

    def save(self, request: HttpRequest) -> User:
        if self.replaces:
            signups.delete_unused(self.replaces)
        return super().save(request)


class SignUp(SignupView):
    form_class = SignupForm

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        name = User.normalize_username(request.POST.get("username", "")).strip().lower()
        with site_lock(f"sign-up {name!r}"):  # two people may ask for one name at once
            return super().post(request, *args, **kwargs)


class AddressForm(forms.Form):
    email = forms.EmailField(label="E-mail address", max_length=254)


@never_cache
def confirm_address(request: HttpRequest) -> HttpResponse:
    user = signups.waiting(request.session) if settings.SSDD_SENDS_MAIL else None
    if user is None:
        return render(request, "web/confirm_address.html")
    form = AddressForm(request.POST if request.method == "POST" else None, initial={"email": user.email})
    if form.is_valid():
        # It sends mail to any address, as a sign-up does.
        if too_many := ratelimit.consume_or_429(request, action="signup"):
            return too_many
        signups.set_address(user, form.cleaned_data["email"].lower()).send_confirmation(request, signup=True)
        return redirect(request.path)
    return render(request, "web/confirm_address.html", {"form": form, "waiting": user})
