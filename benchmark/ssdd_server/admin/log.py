from django.contrib import admin
from django.contrib.admin.models import LogEntry

from .base import ReadOnlyAdmin


@admin.register(LogEntry)
class StaffLogAdmin(ReadOnlyAdmin):
    list_display = ["action_time", "user", "action_flag", "content_type", "object_repr", "get_change_message"]
    list_filter = ["action_flag", "content_type"]
    list_select_related = ["user", "content_type"]
