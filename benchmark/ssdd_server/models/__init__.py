from .accounts import Token, Usage
from .datasets import Board, Dataset, Image, LabelVersion, LooseFile, Snapshot
from .evaluations import Evaluation, Resamples, Result, Score, StoredEstimate
from .jobs import UNFINISHED, Status
from .reported import ReportedResult
from .rescores import Change, Rescore
from .rows import BoardMethod, BoardRow, RunTotals
from .submissions import DETAIL_FIELDS, LISTED, HeldSubmission, Hold, ReferenceDetector, Submission

__all__ = [
    "DETAIL_FIELDS",
    "LISTED",
    "UNFINISHED",
    "Board",
    "BoardMethod",
    "BoardRow",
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
    "RunTotals",
    "Score",
    "Snapshot",
    "Status",
    "StoredEstimate",
    "Submission",
    "Token",
    "Usage",
]
