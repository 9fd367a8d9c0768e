from django.contrib import admin

from ..models import ReportedResult
from .base import StaffAdmin


@admin.register(ReportedResult)
class ReportedResultAdmin(StaffAdmin):
    list_display = ["method", "backbone", "board", "AP", "source"]
    list_filter = ["board"]
    list_select_related = ["board__dataset"]
    search_fields = ["method", "source"]
