"""The list of challenges, and a challenge's own page."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from ... import policy
from ...models import Stage
from ...services import boards, challenges, display, model_status, teams
from ..boards import task_of, top_rows
from ..challenges import challenge_cards, challenge_context, final_boards, public_boards
from ..request_handling import errors_as_pages


@require_safe
def challenge_list(request: HttpRequest) -> HttpResponse:
    cards = challenge_cards(request, boards.visible_boards(request.user))
    context = {
        "section": "challenges",
        "current": [card for card in cards if not card["challenge"].finished_at],
        "finished": [card for card in cards if card["challenge"].finished_at],
    }
    return render(request, "web/challenge/list.html", context)


@require_safe
@errors_as_pages
def overview(request: HttpRequest, name: str) -> HttpResponse:
    challenge, visible = challenges.find(name), boards.visible_boards(request.user)
    public = public_boards(challenge, visible)
    ranked = final_boards(challenge, visible) if challenge.finished_at else public
    context = challenge_context(request, challenge, visible) | {
        "tops": [] if challenge.stage == Stage.UPCOMING else [top_rows(board) for board in ranked],
        "tasks": [task_of(board) for board in public],
        "can_get_downloads": policy.can_get_downloads(request.user, challenge.dataset),
        "download_size": display.download_size(challenge.dataset),
        "why_no_models": model_status.why_no_models(public[0]),
        "invitations": teams.invitations_for(request.user, challenge),
    }
    return render(request, "web/challenge/overview.html", context)


@require_safe
@never_cache
def status(request: HttpRequest, name: str) -> JsonResponse:
    """A page that waits for the final board asks this."""
    return JsonResponse({"done": challenges.find(name).stage != Stage.CLOSING})
