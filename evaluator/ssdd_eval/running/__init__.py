"""Runs an ONNX model on images, alike on a user's machine and on a site.

What is named here needs neither onnx nor onnxruntime, and parses no model. `running.model` does both.
"""

from . import lookup
from .files import MAX_MODEL_BYTES, check_is_model, looks_like_model, why_unavailable
from .found import MAX_FOUND_BYTES, Cost, Found, prediction_file
from .images import Pixels, decode_image
from .local import ModelRun, run_model

__all__ = [
    "MAX_FOUND_BYTES",
    "MAX_MODEL_BYTES",
    "Cost",
    "Found",
    "ModelRun",
    "Pixels",
    "check_is_model",
    "decode_image",
    "looks_like_model",
    "lookup",
    "prediction_file",
    "run_model",
    "why_unavailable",
]
