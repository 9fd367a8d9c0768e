from typing import Any

import msgspec
from django.http import Http404, HttpRequest, HttpResponse
from ninja import Field, Query, Router

from ..errors import Invalid
from ..models import Dataset
from ..services import datasets
from ..services.leaderboard import BoardQuery, read_board
from . import schemas
from .schemas import problems

router = Router(tags=["leaderboards"], auth=None)


class View(schemas.Paging):
    subset: str = "all"
    sort: str = Field("AP", description="A metric, or method, runs or date")
    reverse: bool = False
    search: str = ""
    pretrained: bool | None = None
    extra_data: bool | None = None
    tta: bool | None = None
    code: bool | None = Field(None, description="Whether the entry links to its code")


@router.get("/leaderboards/{dataset}/{task}", response={200: schemas.Leaderboard, **problems(404, 422)})
def get_leaderboard(request: HttpRequest, dataset: str, task: str, view: Query[View]) -> HttpResponse:
    """One row for each owner's method: its best public run. Ranks are by AP, whatever the order."""
    try:
        board = datasets.find_board(dataset, task)
    except Invalid as error:
        raise Http404(str(error)) from error
    query = BoardQuery(**view.model_dump(exclude={"page", "page_size"}))
    found = read_board(board, query, view.page, view.page_size)
    body = {
        "dataset": dataset,
        "task": task,
        "subset": view.subset,
        "synthetic": board.dataset.synthetic,
        "labels": board.version.label_hash,
        "label_version": board.version.number,
        "protocol": board.version.protocol,
        "total": found.total,
        "page": view.page,
        "page_size": view.page_size,
        "entries": found.rows,
    }
    # Encoded directly: checking our own rows against the schema would take most of the call's time.
    return HttpResponse(msgspec.json.encode(body), "application/json")


@router.get("/datasets", response={200: schemas.Datasets, **problems()})
def list_datasets(request: HttpRequest) -> dict[str, Any]:
    """The first is the one that a submission goes to when it names none."""
    return {
        "datasets": [
            describe(request, dataset) for dataset in Dataset.objects.prefetch_related("boards__version")
        ]
    }


def describe(request: HttpRequest, dataset: Dataset) -> dict[str, Any]:
    boards = [
        {
            "task": board.task,
            "subsets": board.version.subsets,
            "labels": board.version.label_hash,
            "url": request.build_absolute_uri(board.get_absolute_url()),
        }
        for board in dataset.boards.all()
    ]
    return {"name": dataset.name, "title": dataset.title, "synthetic": dataset.synthetic, "boards": boards}
