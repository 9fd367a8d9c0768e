from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from .. import policy
from ..models import Board, Dataset, LabelVersion, ReferenceDetector, Snapshot
from ..services import loading, references, rescoring, version_changes
from .actions import confirmation, is_confirmed
from .base import ReadOnlyAdmin, StaffAdmin
from .rescores import board_state, entry_lines, start_rescore
from .tools import ToolsAdmin


@admin.register(Dataset)
class DatasetAdmin(ToolsAdmin):
    """A challenge's two datasets are looked after on its own page."""

    fields = list_display = ("name", "title", "tasks", "labels", "entries")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Dataset]:
        return super().get_queryset(request).filter(challenge=None)


@admin.register(Board)
class BoardAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "version", "next_version", "stale_entries", "state")
    fields = (*list_display, "entries_that_the_move_would_lose")
    actions = ["rescore_stale", "accept_losses"]

    def stale_entries(self, board: Board) -> int:
        return rescoring.stale_entries().filter(board=board).count()

    def state(self, board: Board) -> str:
        return board_state(board)

    def entries_that_the_move_would_lose(self, board: Board) -> str:
        lost = version_changes.lost_entries(board)
        return entry_lines((entry, entry.reason) for entry in lost) or "None"  # type: ignore[attr-defined]

    def describe(self, row: Any) -> str:
        lost = ", ".join(f"{entry} by {entry.owner}" for entry in version_changes.lost_entries(row))
        return f"{row} loses {lost or 'no entry'}."

    def has_rescore_permission(self, request: HttpRequest) -> bool:
        return policy.can_rescore(request.user)

    @admin.action(description="Re-score their stale entries", permissions=["rescore"])
    def rescore_stale(self, request: HttpRequest, boards: QuerySet[Board]) -> HttpResponse | None:
        return start_rescore(
            self, request, rescoring.stale_entries().filter(board__in=boards), "stale entries"
        )

    @admin.action(description="Move them on, without the entries that failed", permissions=["rescore"])
    def accept_losses(self, request: HttpRequest, boards: QuerySet[Board]) -> HttpResponse | None:
        if not is_confirmed(request):
            warning = "Each moves to its next version. An entry that is lost keeps its page and its history."
            seen = {f"plan-{board.pk}": version_changes.plan_digest(board) for board in boards}
            return confirmation(self, request, boards, "Move", warning, seen)
        for board in boards.order_by("pk"):
            version_changes.accept_losses(
                board.pk, request.POST.get(f"plan-{board.pk}", ""), cast(User, request.user)
            )
            self.log_change(request, board, "Moved without the entries that failed.")
        self.message_user(request, "Moved. What changed is under Re-scores.")
        return None


@admin.register(LabelVersion)
class LabelVersionAdmin(ReadOnlyAdmin):
    list_display = ["snapshot", "task", "number", "protocol", "snapshot__correction", "label_hash"]
    list_select_related = ["snapshot__dataset"]


@admin.register(Snapshot)
class SnapshotAdmin(StaffAdmin):
    """Only the words of a correction can change."""

    fields = ["dataset", "created_at", "correction"]
    readonly_fields = ["dataset", "created_at"]
    list_display = ["__str__", "correction"]
    list_select_related = ["dataset"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Snapshot, form: Any, change: bool) -> None:
        loading.reword_correction(obj, obj.correction)


@admin.register(ReferenceDetector)
class ReferenceDetectorAdmin(ReadOnlyAdmin):
    fields = list_display = ("name", "board", "entry")
    list_select_related = ["board__dataset", "submission"]
    actions = ["enter_again"]

    def entry(self, detector: ReferenceDetector) -> str:
        return str(detector.submission or "Deleted by the staff")

    def has_enter_permission(self, request: HttpRequest) -> bool:
        return policy.can_restore_references(request.user)

    @admin.action(description="Bring back their deleted entries", permissions=["enter"])
    def enter_again(self, request: HttpRequest, detectors: QuerySet[ReferenceDetector]) -> None:
        self.log_deletions(request, detectors.filter(submission=None))
        count = references.allow_again(detectors)
        self.message_user(request, f"To be entered again when the site next starts: {count}.")
