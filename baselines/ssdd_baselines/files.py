"""Where the shipped files are, and writing that a kill cannot leave half done."""

import os
from pathlib import Path

SHIPPED = Path(__file__).parent / "shipped"
SHIPPED_WEIGHTS = ("nano", "large")
WEIGHTS_FILE = "weights.safetensors"


def shipped_weights(size: str) -> Path:
    return SHIPPED / f"second-look-{size}" / WEIGHTS_FILE


def write_whole(path: Path, data: bytes) -> None:
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
