"""Time and peak memory just past each limit and just inside it, in a process capped at 1 GB.

SSDD_DATA=… python benchmarks/limits.py
"""

import sys
import tempfile
from pathlib import Path

from _scoring_inputs import data_path

from ssdd_eval import load_dataset

sys.path.append(str(Path(__file__).parents[1]))
from tests.evaluator.extremes import AT_LIMITS, MB, PAST_LIMITS, score_capped

with tempfile.TemporaryDirectory() as scratch:
    data, file = data_path(Path(scratch)), Path(scratch, "file")
    dataset = load_dataset(data)
    for name, case in (PAST_LIMITS | AT_LIMITS).items():
        size = file.write_bytes(case.write(dataset)) / MB
        refusal, seconds, peak = score_capped(data, file, case.task)
        assert case.refused in refusal if case.refused else refusal is None, refusal
        outcome = "refused" if refusal else "scored"
        print(f"{name:38}{size:6.1f} MB  {outcome:8}{seconds:5.2f} s {peak:4.0f} MB peak", flush=True)
