from .accounts import Token, Usage
from .datasets import Board, Dataset, Image, LabelVersion, LooseFile, Snapshot
from .evaluations import Evaluation, MetricUpdate, Resamples, Result, Score
from .jobs import UNFINISHED, Status
from .reported import ReportedResult
from .rescores import Change, Rescore
from .rows import BoardRow
from .submissions import DETAIL_FIELDS, LISTED, HeldSubmission, Hold, ReferenceDetector, Submission

__all__ = [
    "DETAIL_FIELDS",
    "LISTED",
    "UNFINISHED",
    "Board",
    "BoardRow",
    "Change",
    "Dataset",
    "Evaluation",
    "HeldSubmission",
    "Hold",
    "Image",
    "LabelVersion",
    "LooseFile",
    "MetricUpdate",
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
