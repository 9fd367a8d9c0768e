"""Datasets of a few made-up images, as COCO folders."""

import json
import random

NAMES = [f"{number:06d}" for number in range(1, 13)]
# For a set in the folder "ships".
CHALLENGE_TOML = """
name = "{name}"
title = "{name}"
data = "ships"
tasks = ["bbox"]
public_share = 0.5
team_size = 3
phases = [{{name = "main", opens = 2020-01-01T00:00:00Z, closes = {closes}, daily_quota = 4}}]
"""


def write_set(folder, seed=0, names=NAMES, *, shift=0, pixels=None, first_id=1):
    """`seed` places the ships, and `pixels`, if given, decides the bytes of the image files."""
    images, ships = [], []
    (folder / "images").mkdir(parents=True)
    for name in names:
        id, rng = int(name[-6:]) + first_id - 1, random.Random(f"{seed} {name}")
        images.append({"id": id, "file_name": f"{name}.png", "width": 800, "height": 800})
        for _ in range(3):
            box = [rng.randrange(600) + shift, rng.randrange(700), rng.randint(30, 60), rng.randint(30, 60)]
            ships.append({"id": len(ships) + 1, "image_id": id, "category_id": 1, "bbox": box})
        if pixels is not None:
            (folder / f"images/{name}.png").write_text(f"{pixels} {name}")
    (folder / "test.json").write_text(json.dumps({"images": images, "annotations": ships}))
    return folder


def detections(folder, shift=0, seed=0):
    """Two thirds of the set's ships, roughly placed, as a prediction file that names images by id."""
    rng, rows = random.Random(seed), []
    for ship in json.loads((folder / "test.json").read_text())["annotations"]:
        if ship["id"] % 3:
            x, y, width, height = (number + rng.uniform(-3, 3) for number in ship["bbox"])
            box = [x + shift, y, width, height]
            rows.append({"image_id": ship["image_id"], "category_id": 1, "bbox": box, "score": rng.random()})
    return json.dumps(rows).encode()
