"""Times detectors for the benchmark, in another environment than its own."""

import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout

import numpy as np
import torch


def serve(prepare: Callable[[str, np.ndarray], Callable[[], object]]) -> None:
    """Answers each line `MODEL THREADS` with the seconds that the model takes on image.npy."""
    for line in sys.stdin:
        model, threads = line.split()
        with redirect_stdout(sys.stderr):
            detect = prepare(model, np.load("image.npy"))
            torch.set_num_threads(int(threads))
            start = time.perf_counter()
            detect()
            elapsed = time.perf_counter() - start
        assert torch.get_num_threads() == int(threads)
        time.sleep(0.02)  # its idle threads spin for a while, and would slow the next detector
        print(elapsed, flush=True)
