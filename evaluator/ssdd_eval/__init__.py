"""Scores ship detection and segmentation on SSDD. COCO's metrics are exactly those of pycocotools.

The examples run in a folder that has the demo set and two files of boxes, `predictions.json` and
`baseline.json`. They start from these lines:

    >>> import ssdd_eval
    >>> demo = ssdd_eval.load_dataset("demo")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .datasets import Dataset, load_dataset
from .errors import DatasetError, Refusal, SSDDError, TooLarge
from .evaluation import compare, evaluate, read_predictions, to_file
from .predictions import Predictions, Reading
from .report import Comparison, Report
from .tasks import TASKS

if TYPE_CHECKING:
    from .present.figures import Figure, draw, plot
    from .present.paper_table import table

__all__ = [
    "TASKS",
    "Comparison",
    "Dataset",
    "DatasetError",
    "Figure",
    "Predictions",
    "Reading",
    "Refusal",
    "Report",
    "SSDDError",
    "TooLarge",
    "compare",
    "draw",
    "evaluate",
    "load_dataset",
    "plot",
    "read_predictions",
    "table",
    "to_file",
]


def __getattr__(name: str) -> Any:
    """Imports tables and figures on first use, so that the commands which have none start sooner."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "paper_table" if name == "table" else "figures"
    return getattr(import_module(f"{__name__}.present.{module}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
