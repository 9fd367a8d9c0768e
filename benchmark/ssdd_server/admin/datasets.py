from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from ..models import Board, LabelVersion
from ..services import rescoring
from .base import ReadOnlyAdmin
from .rescores import may_rescore, start_rescore


@admin.register(Board)
class BoardAdmin(ReadOnlyAdmin):
    fields = list_display = ("__str__", "version", "next_version", "stale_entries")
    actions = ["rescore_stale"]

    def stale_entries(self, board: Board) -> int:
        return rescoring.stale().filter(board=board).count()

    def has_rescore_permission(self, request: HttpRequest) -> bool:
        return may_rescore(request)

    @admin.action(description="Re-score their stale entries", permissions=["rescore"])
    def rescore_stale(self, request: HttpRequest, boards: QuerySet[Board]) -> HttpResponse | None:
        return start_rescore(self, request, rescoring.stale().filter(board__in=boards), "stale entries")


@admin.register(LabelVersion)
class LabelVersionAdmin(ReadOnlyAdmin):
    list_display = ["snapshot", "task", "number", "protocol", "snapshot__correction", "label_hash"]
    list_select_related = ["snapshot__dataset"]
