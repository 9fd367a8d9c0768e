"""Accounts, groups, addresses and tokens, and the log of what the staff did."""

from typing import Any

from allauth.account.admin import EmailAddressAdmin
from allauth.account.models import EmailAddress
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import Group, User
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse

from .. import policy
from ..errors import Invalid
from ..forms import ChangesOnly
from ..models import Token
from ..services import accounts
from .actions import confirmation, log_changes, reason_form, shown_at
from .base import DeletingAdmin, ReadOnlyAdmin, StaffAdmin
from .submissions import link_to_entries

admin.site.unregister([User, Group, EmailAddress])


class AccountForm(ChangesOnly, UserChangeForm):
    pass


@admin.register(User)
class AccountAdmin(DeletingAdmin, UserAdmin):
    form = AccountForm
    list_display = ["username", "email", "entries", "date_joined", "is_active", "is_staff"]
    actions = ["delete_selected", "suspend"]
    deletion_warning = "Their entries, files and tokens are deleted too. This cannot be undone."

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).annotate(entry_count=Count("submissions"))

    @admin.display(ordering="entry_count")
    def entries(self, user: Any) -> str:
        return link_to_entries(user, user.entry_count)

    def lock(self, row: Any) -> None:
        accounts.lock(row)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        accounts.save(obj)

    def user_change_password(self, request: HttpRequest, id: str, form_url: str = "") -> HttpResponse:
        return self.all_or_nothing(self.change_password, request, id, form_url)

    def change_password(self, request: HttpRequest, id: str, form_url: str) -> HttpResponse:
        if "unset-password" in request.POST and (user := self.get_object(request, id)):
            accounts.refuse_the_last_administrator(user)
        return super().user_change_password(request, id, form_url)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for user in lock_listed_users(request, queryset):
            accounts.delete(user)

    @admin.action(description="Suspend selected users, with their entries and tokens", permissions=["change"])
    def suspend(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponse | None:
        form = reason_form(request)
        if not form.is_valid():
            warning = "They cannot sign in, their tokens are revoked, and all their entries are rejected."
            return confirmation(self, request, users, "Suspend", warning, form=form)
        suspended, reason = lock_listed_users(request, users), form.cleaned_data["reason"]
        for user in suspended:
            accounts.suspend(user, reason)
        log_changes(request, suspended, f"suspended: {reason}")
        self.message_user(request, f"Suspended: {len(suspended):,}.")
        return None


def lock_listed_users(request: HttpRequest, users: QuerySet[User]) -> list[User]:
    """Selecting all must not take in somebody who signed up after the list was shown."""
    chosen, shown = list(users), shown_at(request)
    if shown and any(user.date_joined > shown for user in chosen):
        raise Invalid("A user has signed up since you opened the page, so nothing was done. Look again.")
    accounts.lock(*chosen)
    return chosen


@admin.register(Group)
class RoleAdmin(StaffAdmin, GroupAdmin):
    pass


@admin.register(EmailAddress)
class AddressAdmin(StaffAdmin, EmailAddressAdmin):
    pass


@admin.register(Token)
class TokenAdmin(ReadOnlyAdmin):
    fields = list_display = ("name", "user", "prefix", "created_at", "last_used_at")
    search_fields = ["user__username", "prefix"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return policy.can_revoke_any_token(request.user)


@admin.register(LogEntry)
class StaffLogAdmin(ReadOnlyAdmin):
    list_display = ["action_time", "user", "action_flag", "content_type", "object_repr", "get_change_message"]
    list_filter = ["action_flag", "content_type"]
    list_select_related = ["user", "content_type"]
