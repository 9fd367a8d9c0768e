"""Scores ship detection and segmentation on SSDD. COCO's metrics are exactly those of pycocotools.

The examples run in a folder that has the demo set and two files of boxes, `predictions.json` and
`baseline.json`. They start from these lines:

    >>> import ssdd_eval
    >>> demo = ssdd_eval.load_dataset("demo")
"""

# ruff: noqa: F401
from .datasets import Dataset, load_dataset
from .detections import Detections
from .errors import DatasetError, Refusal, SSDDError, TooLarge
from .evaluation import compare, evaluate, read_predictions, to_file
from .options import with_flags, with_labels
from .predictions import Predictions, Reading
from .protocol import PROTOCOL_VERSION
from .reading.conventions import ANGLES, BOX_FORMATS
from .reading.limits import MAX_BYTES
from .report import Comparison, Report
from .tasks import TASKS

__all__ = [
    "TASKS",
    "Comparison",
    "Dataset",
    "DatasetError",
    "Predictions",
    "Reading",
    "Refusal",
    "Report",
    "SSDDError",
    "TooLarge",
    "compare",
    "evaluate",
    "load_dataset",
    "read_predictions",
    "to_file",
]
