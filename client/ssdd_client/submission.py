"""What a site says about an entry."""

from typing import Any

import msgspec


class Submission(msgspec.Struct, frozen=True):
    """An entry as the site last described it. The calls of `Client` return these.

    >>> entry.status, entry.ranking_metric
    ('scored', 'AP')
    >>> entry.ranking_value == entry.report["subsets"]["all"]["AP"]
    True
    """

    id: str
    status: str  # queued, running, scored or failed
    url: str  # its page
    dataset: str
    task: str
    method: str
    owner: str
    created_at: str
    public: bool
    reference: bool
    AP: float | None  # None until it is scored, and for a task that has no AP
    error: str | None  # why it failed
    hold: str
    hold_reason: str | None  # why it is kept off the public board
    details: dict[str, Any]
    report: dict[str, Any] | None = None  # as `Report.to_dict()`; lists leave it out
    review_note: str | None = None  # what staff told the owner when they decided on it
    ranking_metric: str | None = None  # by which its board ranks
    ranking_value: float | None = None  # that metric on the whole test split
    rescore_error: str | None = None  # why the report is still an earlier one
    team: str | None = None  # in a challenge
    verified: bool = False  # the site ran its model
    cost: dict[str, float | None] | None = None  # measured: parameters (millions), gflops and milliseconds
    progress: dict[str, Any] | None = None  # of its model's run: stage, ahead, done and total
    model: dict[str, Any] | None = None  # its name, size and sha256, if you may download it
    model_offered: bool = False
    # These three are for its owner and for staff.
    file_name: str | None = None
    has_id_map: bool | None = None
    reading: dict[str, Any] | None = None  # as `Reading.to_dict()`

    def __repr__(self) -> str:
        state = (
            self.status if self.ranking_value is None else f"{self.ranking_metric} {self.ranking_value:.4f}"
        )
        return f"<Submission {self.method!r}, {self.task}: {state}, {self.url}>"

    def to_dict(self) -> dict[str, Any]:
        """Every field by its name, ready for `json.dump`.

        >>> entry.to_dict()["task"]
        'bbox'
        """
        return msgspec.structs.asdict(self)
