from typing import Any

from django.conf import settings
from django.http import HttpRequest
from ninja import Router

from ..services import quota
from . import schemas
from .auth import caller

router = Router(tags=["account"])


@router.get("/me", response={200: schemas.Account, **schemas.problems(401)})
def who_am_i(request: HttpRequest) -> dict[str, Any]:
    user = caller(request)
    return {
        "username": user.username,
        "quota": settings.SSDD_DAILY_QUOTA,
        "quota_remaining": quota.remaining(user),
    }
