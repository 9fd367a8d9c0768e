from .accounts import Token, Usage
from .challenges import Accepts, Challenge, Invitation, Membership, PendingUpload, Phase, Stage, Team
from .datasets import Board, Dataset, Image, LabelVersion, LooseFile, RemovedDataset, Snapshot
from .evaluations import Evaluation, Resamples, Result, Score, StoredEstimate
from .jobs import UNFINISHED, Status
from .model_runs import ModelRun
from .reported import ReportedResult
from .rescores import Change, Rescore
from .rows import BoardMethod, BoardRow, RunTotals
from .submissions import DETAIL_FIELDS, LISTED, HeldSubmission, Hold, ReferenceDetector, Submission

__all__ = [
    "DETAIL_FIELDS",
    "LISTED",
    "UNFINISHED",
    "Accepts",
    "Board",
    "BoardMethod",
    "BoardRow",
    "Challenge",
    "Change",
    "Dataset",
    "Evaluation",
    "HeldSubmission",
    "Hold",
    "Image",
    "Invitation",
    "LabelVersion",
    "LooseFile",
    "Membership",
    "ModelRun",
    "PendingUpload",
    "Phase",
    "ReferenceDetector",
    "RemovedDataset",
    "ReportedResult",
    "Resamples",
    "Rescore",
    "Result",
    "RunTotals",
    "Score",
    "Snapshot",
    "Stage",
    "Status",
    "StoredEstimate",
    "Submission",
    "Team",
    "Token",
    "Usage",
]
