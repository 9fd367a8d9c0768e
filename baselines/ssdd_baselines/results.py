"""What a detector finds, as COCO results, and the folder that holds them."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ssdd_eval.export.coco import CATEGORY
from ssdd_eval.protocol import TASKS

from .files import write_whole
from .pixels import Grey, Picture

Results = dict[str, list[dict[str, Any]]]  # rows, by task
Detect = Callable[[Grey], Results]
Details = dict[str, Any]  # what an entry says of itself, in the API's fields

SHIPPED = Path(__file__).parent / "shipped"


def most_ships(pixels: Grey) -> int:
    """As many as the protocol scores in an image, and more in a scene that is many images large."""
    return max(100, pixels.size // 5000)


def predict(detect: Detect, pictures: Iterable[Picture]) -> Results:
    results: Results = {}
    for picture in pictures:
        gather(results, picture, detect(picture.pixels))
    return results


def gather(results: Results, picture: Picture, found: Results) -> None:
    place = {"image_id": picture.id, "category_id": CATEGORY}  # as in the labels that `ssdd export` writes
    for task, rows in found.items():
        results.setdefault(task, []).extend(place | row for row in rows)


def as_json(rows: list[dict[str, Any]]) -> bytes:
    return json.dumps(rows, separators=(",", ":")).encode()


def save(folder: Path, results: Results, details: Details) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for task in TASKS:
        if task in results:
            write_whole(folder / f"{task}.json", as_json(results[task]))
        else:  # an earlier detector's file would pass for this one's
            (folder / f"{task}.json").unlink(missing_ok=True)
    write_whole(folder / "details.json", json.dumps(details, indent=2).encode() + b"\n")
