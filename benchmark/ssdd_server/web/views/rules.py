from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ssdd_eval import MAX_BYTES, protocol
from ssdd_eval.datasets.subsets import RULES

from ..names import subset_title


@require_safe
def rules(request: HttpRequest) -> HttpResponse:
    context = {
        "section": "rules",
        "protocol": protocol,
        "ious": protocol.IOU_THRESHOLDS.tolist(),
        "subsets": {subset_title(name): rule for name, rule in RULES.items()},
        "quota": settings.SSDD_DAILY_QUOTA,
        "max_bytes": MAX_BYTES,
    }
    return render(request, "web/rules.html", context)
