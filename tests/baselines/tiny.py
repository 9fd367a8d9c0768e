"""A detector small enough to train within a test."""

import json

import torch
from msgspec.structs import replace

from ssdd_baselines.config import Config

CPU = torch.device("cpu")
SETTINGS = {"widths": (16, 24, 24, 24), "depths": (0, 1, 0, 0), "neck_width": 16, "canvas": 128, "batch": 2}
SETTINGS |= {
    "look_widths": (8, 16, 16),
    "look_batch": 4,
    "look_hits": 0.5,
    "look_alarms": 1,
    "wide_views": 0.15,
}
OPTIONS = [f"--set={key}={json.dumps(value)}" for key, value in SETTINGS.items()] + ["--device=cpu"]


def tiny(**changes):
    return replace(Config(**SETTINGS), **changes)
