"""Labelled images: loading them, storing them, and making a synthetic set."""

from .demo import write_demo
from .load import load_dataset
from .model import Dataset, Labels, Split
from .samples import sample_predictions
from .snapshot import dump_snapshot, load_snapshot

__all__ = [
    "Dataset",
    "Labels",
    "Split",
    "dump_snapshot",
    "load_dataset",
    "load_snapshot",
    "sample_predictions",
    "write_demo",
]
