"""What pages and exports call boards, subsets and metrics."""

from ssdd_eval.protocol import COCO_SIZE_EDGES, TASKS

from ..models import Board

SIZE_STANDARDS = {"coco": ("APS", "APM", "APL"), "ssdd": ("APS_ssdd", "APM_ssdd", "APL_ssdd")}
SUBSCRIPTS = {
    **{f"{kind}{suffix}": (kind, suffix) for kind in ("AP", "AR") for suffix in "SML"},
    **{f"AP{size}_ssdd": ("AP", size) for size in "SML"},
    **{f"AR{most}": ("AR", most) for most in ("1", "10", "100")},
    "AP50": ("AP", "50"),
    "AP75": ("AP", "75"),
    "AP50_voc07": ("AP", "VOC07"),
    "precision": ("P", ""),
    "recall": ("R", ""),
    "F1_threshold": ("Score", ""),
}


def board_title(board: Board) -> str:
    task = TASKS[board.task]
    return task.title if board.dataset.name == "ssdd" else f"{board.dataset.name}: {task.shapes}"


def citable_title(board: Board) -> str:
    """For what leaves the site, and so loses the page's banner."""
    return board_title(board) + " (synthetic)" * board.dataset.synthetic


def subset_title(subset: str) -> str:
    return subset[:1].upper() + subset[1:].replace("_", " ")


def metric_parts(metric: str) -> tuple[str, str]:
    """A metric's name and its subscript."""
    return SUBSCRIPTS.get(metric, (metric, ""))


def board_metrics(task: str, sizes: str) -> tuple[str, ...]:
    """The columns that follow AP. Rotated-box papers mostly report VOC07's AP50."""
    return ("AP50", "AP75", *SIZE_STANDARDS[sizes], *(["AP50_voc07"] if task == "rbox" else []))


def percent(value: float | None) -> str:
    return "–" if value is None else f"{100 * value:.1f}"


def points(difference: float | None) -> str:
    """A difference, with its sign unless it rounds to zero."""
    if difference is None:
        return "–"
    return f"{100 * difference:+.1f}".replace("-", "−") if round(100 * difference, 1) else "0.0"


def figure(value: float | None) -> str:
    """A number that someone stated, such as a speed, with the digits that they gave."""
    return "–" if value is None else f"{value:,.7g}"


def score(value: float | None) -> str:
    """A detection's score, which may be any number."""
    if value is None:
        return "–"
    return f"{value:.3f}" if value == 0 or 0.001 <= abs(value) < 1e6 else f"{value:.2e}"


def size_edges(task: str) -> dict[str, tuple[int, int]]:
    """The areas at which small turns to medium, and medium to large."""
    return {"coco": COCO_SIZE_EDGES, "ssdd": TASKS[task].ssdd_size_edges}
