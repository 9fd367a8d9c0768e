"""Scores ship detection and segmentation on SSDD. COCO's metrics are exactly those of pycocotools.

The examples run in a folder that has the demo set and two files of boxes, `predictions.json` and
`baseline.json`. They start from these lines:

    >>> import ssdd_eval
    >>> demo = ssdd_eval.load_dataset("demo")
"""

from .datasets import Dataset, load_dataset
from .errors import DatasetError, Refusal, SSDDError, TooLarge
from .evaluation import compare, evaluate, read_predictions, to_file
from .predictions import Predictions, Reading
from .present.figures import Figure, draw, plot
from .present.paper_table import table
from .report import Comparison, Report
from .tasks import TASKS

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
