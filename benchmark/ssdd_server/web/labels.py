"""What pages say about a board's labels."""

from typing import Any

from ..models import Board
from ..services import rescoring
from ..services.datasets import labels


def describe_subset(board: Board, subset: str) -> dict[str, Any]:
    dataset = labels(board.version)
    chosen = dataset.subsets[subset]
    return {
        "images": int(chosen.sum()),
        "ships": int(chosen[dataset.labels(board.task).image].sum()),
        "subset_rule": dataset.subset_rules.get(subset, ""),
    }


def label_notices(board: Board) -> dict[str, Any]:
    """All that parts/label_notices.html shows. It can change while the board's revision does not."""
    new_version = board.next_version_id is not None
    return {
        "correction": board.version.snapshot.correction,
        "truncated": board.task == "segm" and labels(board.version).truncated,
        "new_version": new_version,
        "being_rescored": new_version and rescoring.under_way(board),
    }
