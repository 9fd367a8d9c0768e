from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Field, Schema
from pydantic import BeforeValidator, ConfigDict

Task = Literal["bbox", "rbox", "segm"]
# A multipart form has no null: an empty value means that nothing was stated.
Flag = Annotated[bool | None, BeforeValidator(lambda value: None if value == "" else value)]
Amount = Annotated[float | None, BeforeValidator(lambda value: None if value == "" else value)]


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
    parameters: Amount = Field(None, description="In millions")
    fps: Amount = None
    hardware: str = ""
    pretrained: Flag = None
    extra_data: Flag = None
    tta: Flag = Field(None, description="Test-time augmentation")


class Upload(Details):
    task: Task
    method: str
    public: bool = False
    dataset: str = Field("", description="By default the site's first: a real one before the demo")
    box_format: str = Field("", description="xywh, xyxy or cxcywh, if the file's boxes are not COCO's")
    angle: str = Field("", description="rad-cw, rad-ccw, deg-cw or deg-ccw")


class Changes(Details):
    """Only the keys that are sent change."""

    model_config = ConfigDict(extra="forbid")
    method: str = ""
    public: bool = False


class Entry(Schema):
    id: str
    status: Literal["queued", "running", "scored", "failed"]
    url: str
    dataset: str
    task: Task
    method: str
    owner: str
    created_at: datetime
    public: bool
    reference: bool
    AP: float | None
    error: str | None = Field(description="Why it failed")
    hold: Literal["none", "held", "released", "rejected"]
    hold_reason: str | None = Field(description="Why it is off the public board, if it is held or rejected")
    review_note: str | None = Field(description="Why staff released or rejected it; for its owner and staff")
    details: Details


class EntryWithReport(Entry):
    report: dict[str, Any] | None = Field(description="Once scored: what `ssdd score --json` prints")


class Entries(Schema):
    submissions: list[Entry]
    total: int
    page: int
    page_size: int


class Row(Schema):
    rank: int | None
    id: str
    method: str
    owner: str
    reference: bool
    runs: int
    created_at: datetime
    tied_with_leader: bool
    metrics: dict[str, float | list[float] | None]
    details: dict[str, Any]


class Leaderboard(Schema):
    dataset: str
    task: Task
    subset: str
    synthetic: bool
    labels: str
    label_version: int
    protocol: int
    total: int
    page: int
    page_size: int
    entries: list[Row]


class BoardInfo(Schema):
    task: Task
    subsets: list[str]
    labels: str
    url: str


class DatasetInfo(Schema):
    name: str
    title: str
    synthetic: bool
    boards: list[BoardInfo]


class Datasets(Schema):
    datasets: list[DatasetInfo]


class Account(Schema):
    username: str
    quota: int = Field(description="Accepted submissions in any 24 hours")
    quota_remaining: int
