from typing import Any

import msgspec


class Submission(msgspec.Struct, frozen=True):
    """An entry as the site last described it."""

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
    AP: float | None
    error: str | None  # why it failed
    hold: str
    hold_reason: str | None  # why it is kept off the public board
    details: dict[str, Any]
    report: dict[str, Any] | None = None  # as `Report.to_dict()`; lists leave it out
    review_note: str | None = None  # what staff told the owner when they decided on it

    def __repr__(self) -> str:
        state = self.status if self.AP is None else f"AP {self.AP:.4f}"
        return f"<Submission {self.method!r}, {self.task}: {state}, {self.url}>"

    def to_dict(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)
