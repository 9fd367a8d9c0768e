from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ...services.datasets import labels
from ...services.leaderboard import BoardQuery, read_board
from .lookups import all_boards, board_per_dataset, boards_of

TOP_ROWS = 5


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    everything = all_boards()
    boards = boards_of(everything, None)
    context: dict[str, object] = {
        "tops": [(board, read_board(board, BoardQuery(), page_size=TOP_ROWS)) for board in boards],
        "other_datasets": board_per_dataset(everything)[1:],
    }
    if boards:
        dataset = labels(boards[0].version)
        context |= {
            "board": boards[0],
            "synthetic": boards[0].dataset.synthetic,
            "images": len(dataset.test.names),
        }
    return render(request, "web/home.html", context)
