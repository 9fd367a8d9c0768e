"""What pages and exports say about a board."""

from typing import Any

from django.template.loader import render_to_string
from django.utils.text import get_text_list

from ssdd_eval.tasks import TASKS, Task

from ..models import Board
from ..services import display, rescoring
from ..services.caching import cached
from ..services.leaderboard import BoardQuery, read_board

TOP_ROWS = 5
# A filter's name, and the words for its three answers.
FILTERS = {
    "pretrained": ("Pretraining", "Pretraining: any", "Pretrained", "From scratch"),
    "extra_data": ("Extra data", "Extra data: any", "With extra data", "No extra data"),
    "tta": ("Test-time augmentation", "TTA: any", "With TTA", "No TTA"),
    "code": ("Code", "Code: any", "Code available", "No code"),
    "verified": ("Verified", "Verified: any", "Verified only", "Not verified"),
}


def task_of(board: Board) -> Task:
    return TASKS[board.task]


def tasks_in_words(tasks: list[Task]) -> str:
    """Such as "boxes, rotated boxes and masks"."""
    return get_text_list([task.shapes for task in tasks], "and")


def board_title(board: Board) -> str:
    task = task_of(board)
    return task.title if board.dataset.name == "ssdd" else f"{board.dataset.name}: {task.shapes}"


def citable_title(board: Board) -> str:
    """For what leaves the site, and so loses the page's banner."""
    return f"{board_title(board)} (synthetic)" if board.dataset.synthetic else board_title(board)


def board_context(board: Board) -> dict[str, Any]:
    """What every page about one board has. Its `metric` is the one that the board ranks by."""
    return {
        "board": board,
        "task": task_of(board),
        "metric": board.ranking_metric,
        "synthetic": board.dataset.synthetic,
        "ranked": "team" if board.dataset.challenge_id else "method",  # what a row stands for
    }


def board_per_dataset(boards: list[Board], task: str = "") -> list[Board]:
    """Where a switch between datasets leads: to the same task, if the dataset has it."""
    by_dataset: dict[int, Board] = {}
    for board in boards:
        if board.dataset_id not in by_dataset or board.task == task:
            by_dataset[board.dataset_id] = board
    return list(by_dataset.values())


def outside_challenges(boards: list[Board]) -> list[Board]:
    """A challenge's boards are reached from its own pages."""
    return [board for board in boards if board.dataset.challenge_id is None]


def top_rows(board: Board) -> str:
    """The first few rows, as HTML."""

    def render() -> str:
        page = read_board(board, BoardQuery(), page_size=TOP_ROWS)
        return render_to_string("web/parts/board_top.html", {**board_context(board), "page": page})

    return cached(board, ("top",), render)


def label_notices(board: Board) -> dict[str, Any]:
    """All that parts/label_notices.html shows."""
    return {"truncated": display.summary(board.version).truncated, **changing_notices(board)}


def changing_notices(board: Board) -> dict[str, Any]:
    """Those that can change while the board's revision does not."""
    new_version = board.next_version_id is not None
    return {
        "correction": board.version.snapshot.correction,
        "new_version": new_version,
        "being_rescored": new_version and rescoring.is_under_way(board),
    }
