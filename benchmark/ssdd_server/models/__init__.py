from .accounts import Token, Usage
from .datasets import Board, Dataset, Image, LabelVersion, Snapshot
from .evaluations import Evaluation, Resamples, Result, Status
from .files import LooseFile
from .references import ReferenceDetector
from .reported import ReportedResult
from .rescores import Change, Rescore
from .scores import SCORE_METRICS, Score
from .submissions import DETAIL_FIELDS, HeldSubmission, Hold, Submission

__all__ = [
    "DETAIL_FIELDS",
    "SCORE_METRICS",
    "Board",
    "Change",
    "Dataset",
    "Evaluation",
    "HeldSubmission",
    "Hold",
    "Image",
    "LabelVersion",
    "LooseFile",
    "ReferenceDetector",
    "ReportedResult",
    "Resamples",
    "Rescore",
    "Result",
    "Score",
    "Snapshot",
    "Status",
    "Submission",
    "Token",
    "Usage",
]
