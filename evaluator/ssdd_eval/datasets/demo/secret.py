"""A synthetic set whose labels nobody can make again, unlike the demo's. It is laid out as COCO files."""

import secrets
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from .layout import SETTINGS
from .radar import render
from .scene import BOX, HULL, Ship, make_scene


def write_secret_set(root: Path, train: int, test: int) -> None:
    """Draws that many images for each split, from a seed that is kept nowhere."""
    random = np.random.RandomState(np.random.MT19937(secrets.randbits(128)))
    (root / "images").mkdir(parents=True)
    for split, ids in {"train": range(1, train + 1), "test": range(train + 1, train + test + 1)}.items():
        images: list[dict[str, Any]] = []
        ships: list[dict[str, Any]] = []
        for id in ids:
            scene, file_name = make_scene(SETTINGS[id % len(SETTINGS)], random), f"{id:06d}.jpg"
            render(scene, secrets.randbits(31)).save(root / "images" / file_name, quality=85)
            images.append({"id": id, "file_name": file_name, "width": scene.width, "height": scene.height})
            ships += [_annotation(ship) | {"image_id": id} for ship in scene.ships]
        annotations = [ship | {"id": number} for number, ship in enumerate(ships, start=1)]
        coco = {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "ship"}]}
        (root / f"{split}.json").write_bytes(msgspec.json.encode(coco))
    (root / "dataset.json").write_bytes(msgspec.json.encode({"synthetic": True}))


def _annotation(ship: Ship) -> dict[str, Any]:
    hull = ship.to_scene(HULL)
    corner, size = hull.min(axis=0), np.ptp(hull, axis=0)
    return {
        "category_id": 1,
        "bbox": np.r_[corner, size].round(2).tolist(),
        "poly": ship.to_scene(BOX).round(2).ravel().tolist(),
        "segmentation": [hull.round(2).ravel().tolist()],
    }
