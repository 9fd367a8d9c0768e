from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from ..reported import METRICS, by_paper, reported_on
from .lookups import all_boards, pick_board


@require_safe
def reported(request: HttpRequest, dataset: str, task: str) -> HttpResponse:
    """One table for each source, because only rows of one paper are likely to share a protocol."""
    board = pick_board(all_boards(), dataset, task)
    tables = []
    for results in by_paper(reported_on(board)):
        source, split = results[0].source, results[0].split
        url = next((one.url for one in results if one.url), "")
        metrics = [name for name in METRICS if any(getattr(one, name) is not None for one in results)]
        rows = [(one, [getattr(one, name) for name in metrics]) for one in results]
        tables.append({"source": source, "url": url, "split": split, "metrics": metrics, "rows": rows})
    context = {"section": "boards", "synthetic": board.dataset.synthetic, "board": board, "tables": tables}
    return render(request, "web/reported.html", context)
