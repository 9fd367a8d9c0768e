"""Writes a small challenge that opens now, on generated images whose labels nobody can make again."""

import tempfile
from datetime import timedelta
from pathlib import Path

from django.utils import timezone

import ssdd_eval
from ssdd_eval.datasets import sample_predictions
from ssdd_eval.datasets.demo.secret import write_secret_set

from ..errors import Invalid
from .challenge_file import in_utc

FILE_NAME = "challenge.toml"
TRAINING_IMAGES, TEST_IMAGES = 20, 60
TOML = """\
name = "example"
title = "Example challenge"
description = "rules.md"
data = "ships"
tasks = ["bbox", "rbox"]

[[phases]]
name = "development"
opens = {opens}
closes = {closes}
daily_quota = 5
"""
RULES = """\
Find the ships in synthetic radar images. This challenge is an example, and has no prize.

## Rules

- Use one account, and join one team.
- Train on the training split. Do not label the test images by hand.
"""


def write(folder: Path) -> Path:
    """Returns its TOML file. A folder that has one is left as it is, with any edits."""
    if (folder / FILE_NAME).exists():
        return folder / FILE_NAME
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise Invalid(f"{folder} exists, and is not an empty folder. Name a new one.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.absolute().parent, prefix=".example-") as staging:
        draft = Path(staging)
        write_secret_set(draft / "ships", TRAINING_IMAGES, TEST_IMAGES)
        (draft / "predictions.json").write_bytes(
            sample_predictions(ssdd_eval.load_dataset(draft / "ships"), "bbox")
        )
        (draft / "rules.md").write_text(RULES, "utf-8")
        opens = timezone.now().replace(second=0)
        text = TOML.format(opens=in_utc(opens), closes=in_utc(opens + timedelta(days=7)))
        (draft / FILE_NAME).write_text(text, "utf-8")
        for name in ("ships", "predictions.json", "rules.md", FILE_NAME):
            (draft / name).move_into(folder)
    return folder / FILE_NAME
