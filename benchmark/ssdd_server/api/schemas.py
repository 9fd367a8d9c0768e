from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Field, Schema
from pydantic import AfterValidator, BeforeValidator, ConfigDict
from pydantic_core import PydanticCustomError

from ssdd_eval import TASKS


def known_task(name: str) -> str:
    if name not in TASKS:
        raise PydanticCustomError("task", "Input should be one of {tasks}", {"tasks": ", ".join(TASKS)})
    return name


def none_if_empty(value: object) -> object:
    """A multipart form has no null: an empty value means that nothing was stated."""
    return None if value == "" else value


TaskName = Annotated[str, AfterValidator(known_task), Field(json_schema_extra={"enum": list(TASKS)})]
Flag = Annotated[bool | None, BeforeValidator(none_if_empty)]
Number = Annotated[float | None, BeforeValidator(none_if_empty)]


class Paging(Schema):
    page: int = Field(1, ge=1, le=10**6)
    page_size: int = Field(50, ge=1, le=500)


class Problem(Schema):
    detail: str
    refused: bool = Field(False, description="Sent, as true, when the prediction file itself is at fault")


def problems(*statuses: int) -> dict[int, type[Problem]]:
    return dict.fromkeys((*statuses, 503), Problem)


class Details(Schema):
    authors: str = ""
    affiliation: str = ""
    description: str = ""
    paper_url: str = ""
    code_url: str = ""
    backbone: str = ""
    input_size: str = ""
    parameters: Number = Field(None, description="In millions")
    gflops: Number = Field(None, description="For one image")
    fps: Number = None
    hardware: str = ""
    pretrained: Flag = None
    extra_data: Flag = None
    tta: Flag = Field(None, description="Test-time augmentation")


class Upload(Details):
    task: TaskName
    method: str
    public: bool = False
    model_offered: bool = Field(False, description="Whoever can see the entry may download its model")
    dataset: str = Field("", description="A dataset or a challenge. By default the site's first dataset")
    box_format: str = Field("", description="xywh, xyxy or cxcywh, if the file's boxes are not COCO's")
    angle: str = Field("", description="rad-cw, rad-ccw, deg-cw or deg-ccw")
    threshold: Number = Field(
        None, description="The score at which precision, recall and F1 are taken, or semantic's masks are cut"
    )


class Changes(Details):
    """Only the keys that are sent change."""

    model_config = ConfigDict(extra="forbid")
    method: str = ""
    public: bool = False
    model_offered: bool = False


class Cost(Schema):
    parameters: float | None = Field(description="In millions")
    gflops: float | None = Field(description="For one image")
    milliseconds: float | None = Field(description="For one image on one thread, scaled by the yardstick")


class Progress(Schema):
    stage: Literal["waiting", "running", "scoring"]
    ahead: int = Field(description="The models that wait before it")
    done: int = Field(description="Images")
    total: int


class ModelFile(Schema):
    name: str
    size: int
    sha256: str


class Entry(Schema):
    id: str
    status: Literal["queued", "running", "scored", "failed"]
    url: str
    dataset: str
    task: TaskName
    method: str
    owner: str
    team: str | None = Field(description="In a challenge")
    created_at: datetime
    public: bool
    reference: bool
    ranking_metric: str = Field(description="The key of the metric that its board ranks by")
    ranking_value: float | None = Field(description="That metric on all images, once scored")
    AP: float | None = Field(description="The same, if that metric is AP")
    error: str | None = Field(description="Why it failed")
    rescore_error: str | None = Field(description="Why its latest re-score failed; for its owner and staff")
    hold: Literal["none", "held", "released", "rejected"]
    hold_reason: str | None = Field(description="Why it is off the public board, if it is held or rejected")
    review_note: str | None = Field(description="Why staff released or rejected it; for its owner and staff")
    details: Details = Field(description="As its owner states them")
    verified: bool = Field(description="The site ran its model, and got the predictions that it scored")
    cost: Cost | None = Field(description="Of its model, as the site measured it")
    progress: Progress | None = Field(description="Of its model, until it is scored")
    model: ModelFile | None = Field(description="If it has a model that you may download")
    model_offered: bool
    file_name: str | None = Field(description="For its owner and staff, as are the next two")
    has_id_map: bool | None
    reading: dict[str, Any] | None = Field(description="How its file is read")


class EntryWithReport(Entry):
    report: dict[str, Any] | None = Field(
        description="Once scored: what `ssdd score --json` prints. Hidden labels leave no errors or curves"
    )


class Entries(Schema):
    submissions: list[Entry]
    total: int
    page: int
    page_size: int


class Estimates(Schema):
    id: str
    version: str = Field(description="A hash of the labels and subsets, as in its report")
    estimates: dict[str, dict[str, Any]] = Field(description="By column, such as all.AP")


class Row(Schema):
    rank: int | None
    id: str
    method: str
    owner: str
    reference: bool
    runs: int
    run_ids: list[str] = Field(description="The newest first")
    created_at: datetime
    verdict: Literal["leader", "level", "behind", "untested"]
    tied_with_leader: bool
    ranking_value: float | None
    interval: list[float] | None
    metrics: dict[str, float | list[float] | None] = Field(description="The means over its runs")
    sd: dict[str, float | None] = Field(description="The standard deviations between its runs")
    details: dict[str, Any]
    team: str | None = Field(description="In a challenge")
    verified: bool = False
    cost: Cost | None = Field(None, description="As the site measured it")
    public_rank: int | None = Field(description="On a final board: its team's rank on the public board")


class Leaderboard(Schema):
    dataset: str
    task: TaskName
    subset: str
    ranking_metric: str
    synthetic: bool
    labels: str
    label_version: int
    protocol: int
    total: int
    page: int
    page_size: int
    entries: list[Row]


class BoardInfo(Schema):
    task: TaskName
    ranking_metric: str
    subsets: list[str]
    labels: str
    url: str


class DatasetInfo(Schema):
    name: str
    title: str
    synthetic: bool
    public_labels: bool
    challenge: str | None = Field(description="The name of the challenge that it is a part of")
    download: str | None = Field(description="The address of the entrants' zip, if the site has one")
    boards: list[BoardInfo]


class Datasets(Schema):
    datasets: list[DatasetInfo]


class Account(Schema):
    username: str
    quota: int = Field(description="Accepted submissions in any 24 hours")
    quota_remaining: int
    model_quota: int = Field(description="The same for models")
    model_quota_remaining: int
    why_no_models: str | None = Field(description="If this site takes none")
