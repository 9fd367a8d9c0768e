"""Scores ship detections on SSDD with pycocotools' exact numbers."""

from .comparison import Comparison
from .datasets import Dataset, load_dataset
from .detections import Detections
from .errors import DatasetError, Refusal, SSDDError, TooLarge
from .evaluation import compare, evaluate, read_predictions, to_file
from .options import with_flags, with_labels
from .predictions import Predictions, Reading
from .protocol import PROTOCOL_VERSION
from .reading.conventions import ANGLES, BOX_FORMATS
from .reading.limits import MAX_BYTES
from .report import Report
from .tasks import TASKS

__all__ = [
    "ANGLES",
    "BOX_FORMATS",
    "MAX_BYTES",
    "PROTOCOL_VERSION",
    "TASKS",
    "Comparison",
    "Dataset",
    "DatasetError",
    "Detections",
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
    "with_flags",
    "with_labels",
]
