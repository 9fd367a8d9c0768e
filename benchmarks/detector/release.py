"""`release.py CHECKOUT`: Small-ship nano as release 0.1 runs it, for the detector's benchmark."""

import sys
from functools import partial
from pathlib import Path

import torch
from timing import serve

checkout = Path(sys.argv[1])
sys.path[:0] = [str(checkout / package) for package in ("baselines", "evaluator", "client")]

from ssdd_baselines import detector  # noqa: E402

assert Path(detector.__file__).is_relative_to(checkout)
weights = detector.load_weights(checkout / "baselines/ssdd_baselines/shipped/nano/weights.safetensors")
detect = detector.Detector(*weights, torch.device("cpu"))
serve(lambda _, pixels: partial(detect, pixels))
