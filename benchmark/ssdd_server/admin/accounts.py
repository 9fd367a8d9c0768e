from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from django.db.models import F
from django.http import HttpRequest

from ..models import Board, Token
from ..services import accounts
from .base import DeletesWhole, ReadOnlyAdmin

admin.site.unregister(User)


@admin.register(User)
class AccountAdmin(DeletesWhole, UserAdmin):
    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if "username" in form.changed_data:  # boards show it
            Board.objects.update(revision=F("revision") + 1)

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        accounts.delete(obj)


@admin.register(Token)
class TokenAdmin(ReadOnlyAdmin):
    fields = list_display = ("name", "user", "prefix", "created_at", "last_used_at")
    search_fields = ["user__username", "prefix"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("ssdd.delete_token")
