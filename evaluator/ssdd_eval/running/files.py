"""What can be said of a model's file, and of this machine, without parsing the one or importing anything."""

import re
import sys
from importlib.util import find_spec

from ..errors import Refusal

MAX_MODEL_BYTES = 512 * 2**20
# A protocol buffer's first field, the IR version, and then the tag of another of a model's fields.
ONNX_START = re.compile(rb"\x08[\x03-\x20][\x12\x1a\x22\x28\x32\x3a\x42]")
HOW_TO_EXPORT = "Export the model with `yolo export format=onnx` or `torch.onnx.export`."
OTHER_FILES = {
    rb"PK.*data\.pkl|\x80[\x02-\x05]": "a PyTorch checkpoint or another pickle, which is never loaded",
    rb"PK": "a zip archive or a checkpoint, and not the .onnx file itself",
    rb"\x1f\x8b": "compressed with gzip",
    rb"\x89HDF": "an HDF5 file, as Keras writes",
    rb'.{8}\{"': "a safetensors file, which has weights but no graph",
    rb".{4}ORTM": "in onnxruntime's own format",
    rb"version https://git-lfs": "a Git LFS pointer, and not the file that it points to",
    rb"\s*[\[{]": "JSON",
    rb"\Z": "empty",
}


def looks_like_model(name: str, head: bytes) -> bool:
    """Whether a file is meant as a model, by its name or its first bytes."""
    return name.lower().endswith(".onnx") or ONNX_START.match(head) is not None


def check_is_model(head: bytes) -> None:
    """Refuses a file whose first bytes are not those of an ONNX model."""
    if ONNX_START.match(head):
        return
    kinds = (f": it is {kind}" for start, kind in OTHER_FILES.items() if re.match(start, head[:64], re.S))
    raise Refusal(f"The file is not an ONNX model{next(kinds, '')}. {HOW_TO_EXPORT}")


def why_unavailable() -> str | None:
    """Why this installation cannot run models, if it cannot."""
    if find_spec("onnx") and find_spec("onnxruntime"):
        return None
    advice = "Running a model needs onnx and onnxruntime. In a checkout, run: pip install '.[models]'"
    if sys.version_info >= (3, 15):
        return f"onnxruntime has no build for this Python yet, so use Python 3.14. {advice}"
    return advice
