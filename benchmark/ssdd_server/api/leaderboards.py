from itertools import groupby
from typing import Any

import msgspec
from django.contrib.auth.models import AnonymousUser
from django.http import FileResponse, HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Field, Query, Router

from ..models import Board, Dataset
from ..services import boards, display
from ..services.caching import cached
from ..services.leaderboard import BoardQuery, read_board
from . import schemas
from .auth import caller, token_optional
from .schemas import problems

router = Router(tags=["leaderboards"], auth=None)


class BoardView(schemas.Paging):
    subset: str = "all"
    sort: str = Field(
        "",
        description="A metric; method, runs or date; or a measured cost: parameters, gflops or milliseconds. "
        "By default the ranking metric",
    )
    reverse: bool = False
    search: str = ""
    pretrained: bool | None = None
    extra_data: bool | None = None
    tta: bool | None = None
    code: bool | None = Field(None, description="Whether the method links to its code")
    verified: bool | None = Field(None, description="Whether the site ran the model of each of its runs")


@router.get("/leaderboards/{dataset}/{task}", response={200: schemas.Leaderboard, **problems(404, 422)})
def get_leaderboard(request: HttpRequest, dataset: str, task: str, view: Query[BoardView]) -> HttpResponse:
    """One row for each method: the mean of its public runs. Ranks do not depend on the order."""
    board = boards.find(boards.visible_boards(AnonymousUser()), dataset, task)
    query = BoardQuery(**view.model_dump(exclude={"page", "page_size"}))

    def write() -> bytes:
        found = read_board(board, query, view.page, view.page_size)
        body = {
            "dataset": dataset,
            "task": task,
            "subset": view.subset,
            "ranking_metric": board.ranking_metric.key,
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
        return msgspec.json.encode(body)

    return HttpResponse(cached(board, ("api", query, view.page, view.page_size), write), "application/json")


@router.get("/datasets", response={200: schemas.Datasets, **problems()})
def list_datasets(request: HttpRequest) -> dict[str, Any]:
    """The first is the one that a submission goes to when it names none."""
    by_dataset = groupby(boards.visible_boards(AnonymousUser()), lambda board: board.dataset)
    datasets = [
        {
            "name": dataset.name,
            "title": dataset.title,
            "synthetic": dataset.synthetic,
            "public_labels": dataset.public_labels,
            "challenge": dataset.challenge and dataset.challenge.name,
            "download": download_url(request, dataset),
            "boards": [describe_board(request, board) for board in own_boards],
        }
        for dataset, own_boards in by_dataset
    ]
    return {"datasets": datasets}


@router.get(
    "/datasets/{slug:dataset}/download",
    auth=token_optional,
    response={200: None, **problems(401, 403, 404, 422)},
    openapi_extra={"responses": {200: {"description": "A zip", "content": {"application/zip": {}}}}},
)
def download_dataset(request: HttpRequest, dataset: str) -> FileResponse:
    """What entrants need when the labels are hidden. For a challenge, join it first."""
    found = display.find_dataset(caller(request), dataset)
    return FileResponse(
        display.open_download(caller(request), found), as_attachment=True, filename=f"{found.name}.zip"
    )


def download_url(request: HttpRequest, dataset: Dataset) -> str | None:
    path = reverse("api:download_dataset", args=[dataset.name])
    return request.build_absolute_uri(path) if display.download_size(dataset) else None


def describe_board(request: HttpRequest, board: Board) -> dict[str, Any]:
    return {
        "task": board.task,
        "ranking_metric": board.ranking_metric.key,
        "subsets": board.version.subsets,
        "labels": board.version.label_hash,
        "url": request.build_absolute_uri(board.get_absolute_url()),
    }
