from io import BytesIO

from django.http import FileResponse, HttpRequest
from django.views.decorators.http import require_safe

from ssdd_eval.datasets import sample_predictions

from ...services.caching import cached_for_labels
from ...services.datasets import labels
from .lookups import all_boards, pick_board


@require_safe
def sample(request: HttpRequest, dataset: str, task: str) -> FileResponse:
    board = pick_board(all_boards(), dataset, task)
    contents = cached_for_labels(
        board, ("sample", task), lambda: sample_predictions(labels(board.version), task)
    )
    return FileResponse(BytesIO(contents), as_attachment=True, filename=f"sample-{dataset}-{task}.json")
