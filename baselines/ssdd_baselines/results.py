"""What a detector finds, as COCO results."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from ssdd_eval.export.coco_document import CATEGORY

from .pixels import Grey, Picture

Results = dict[str, list[dict[str, Any]]]  # rows, by task
Detect = Callable[[Grey], Results]
Details = dict[str, Any]  # what an entry says of itself, in the API's fields

# Those for which a detector can write a file. The file of masks serves the semantic task too.
OUTPUT_TASKS = ("bbox", "rbox", "segm")
LEAST_SHIPS, PIXELS_PER_SHIP = 100, 5000


def most_ships(pixels: Grey) -> int:
    """As many as the protocol scores in an image, and more in a scene that is many images large."""
    return max(LEAST_SHIPS, pixels.size // PIXELS_PER_SHIP)


def predict(detect: Detect, pictures: Iterable[Picture]) -> Results:
    results: Results = {}
    for picture in pictures:
        gather(results, picture.id, detect(picture.pixels))
    return results


def gather(results: Results, image: int | str, found: Results) -> None:
    identity = {"image_id": image, "category_id": CATEGORY}  # as in the labels that `ssdd export` writes
    for task, rows in found.items():
        results.setdefault(task, []).extend(identity | row for row in rows)


def as_json(document: object) -> bytes:
    return json.dumps(document, separators=(",", ":")).encode()
