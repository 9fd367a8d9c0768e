from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ...services import quota
from ...services.leaderboard import PAGE_SIZE
from ..progress import progress_charts
from .lookups import SignedIn, all_boards


@login_required
@require_safe
def my_submissions(request: SignedIn) -> HttpResponse:
    entries = request.user.submissions.select_related("board__dataset", "evaluation").order_by("-created_at")
    page = Paginator(entries, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "synthetic": any(entry.board.dataset.synthetic for entry in page),
        "charts": progress_charts(request.user, all_boards()),
        "quota_left": quota.remaining(request.user),
        "quota": settings.SSDD_DAILY_QUOTA,
    }
    return render(request, "web/my_submissions.html", context)
