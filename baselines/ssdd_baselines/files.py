"""The shipped files, and writing results and weights."""

import json
import os
from pathlib import Path
from typing import Any

from .results import OUTPUT_TASKS, Details, Results, as_json

SHIPPED = Path(__file__).parent / "shipped"
SHIPPED_WEIGHTS = ("nano", "large")
WEIGHTS_FILE = "weights.safetensors"


def shipped_weights(size: str) -> Path:
    return SHIPPED / f"second-look-{size}" / WEIGHTS_FILE


def write_whole(path: Path, data: bytes) -> None:
    """A kill cannot leave the file half written."""
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def save_results(
    folder: Path, results: Results, details: Details, features: list[dict[str, Any]] | None = None
) -> list[Path]:
    """Returns the files of results. An earlier run's others would pass for this one's, and are removed."""
    documents: dict[str, Any] = {f"{task}.json": results.get(task) for task in OUTPUT_TASKS}
    documents["ships.geojson"] = (
        None if features is None else {"type": "FeatureCollection", "features": features}
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name, document in documents.items():
        if document is not None:
            write_whole(folder / name, as_json(document))
        elif (folder / "details.json").exists():  # without it, the file is the user's own
            (folder / name).unlink(missing_ok=True)
    write_whole(folder / "details.json", json.dumps(details, indent=2).encode() + b"\n")
    return [folder / name for name, document in documents.items() if document is not None]
