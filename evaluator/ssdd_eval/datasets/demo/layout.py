"""Writes synthetic scenes as the official release lays out its files."""

import io
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np

from ..coco import ring_area
from ..release import COCO_FOLDER, LABEL_FOLDERS, LISTS
from ..voc import CORNERS
from .radar import render
from .scene import BOX, HULL, Scene, Ship, make_scene

IMAGES = 150
SETTINGS = ("harbour", "sea", "fleet", "sea", "coast", "sea", "sea")
COPIES = {"000020": "000019", "000060": "000061"}  # as in SSDD, some training images are test images again
ABOUT = {"name": "demo", "title": "Synthetic demo", "synthetic": True}


def write_layout(root: Path) -> None:
    root.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=root.parent, prefix=".demo-") as staging:
        for path, content in _files():
            file = Path(staging, "demo", path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        Path(staging, "demo").rename(root)


def _files() -> Iterator[tuple[str, bytes]]:
    scenes = {}
    for name in (f"{number:06d}" for number in range(1, IMAGES + 1)):
        seed = int(COPIES.get(name, name))
        scene = scenes[name] = make_scene(SETTINGS[(seed - 1) % len(SETTINGS)], np.random.RandomState(seed))
        jpeg = io.BytesIO()
        render(scene, seed).save(jpeg, "JPEG", quality=85)
        yield f"BBox_SSDD/voc_style/JPEGImages/{name}.jpg", jpeg.getvalue()
        yield f"{LABEL_FOLDERS['bbox']}/{name}.xml", _xml(name, scene, [_box(ship) for ship in scene.ships])
        yield (
            f"{LABEL_FOLDERS['rbox']}/{name}.xml",
            _xml(name, scene, [_rotated(ship) for ship in scene.ships]),
        )

    test = {name: scene for name, scene in scenes.items() if name[-1] in "19"}
    parts = {
        "train": {name: scene for name, scene in scenes.items() if name not in test},
        "test": test,
        "test_inshore": {name: scene for name, scene in test.items() if scene.coast},
        "test_offshore": {name: scene for name, scene in test.items() if not scene.coast},
    }
    for part, chosen in parts.items():
        for variant in ("BBox_SSDD", "RBox_SSDD"):
            yield f"{variant}/{LISTS}/{part}.txt", "".join(f"{name}\n" for name in chosen).encode()
        yield f"{COCO_FOLDER}/{part}.json", _coco(chosen)
    yield "dataset.json", msgspec.json.encode(ABOUT)


def _element(tag: str, **children: object) -> str:
    return f"<{tag}>{''.join(f'<{name}>{value}</{name}>' for name, value in children.items())}</{tag}>"


def _bounds(ship: Ship) -> list[int]:
    hull = ship.to_scene(HULL)
    return np.r_[hull.min(axis=0), hull.max(axis=0)].round().astype(int).tolist()


def _box(ship: Ship) -> str:
    return _element("bndbox", **dict(zip(("xmin", "ymin", "xmax", "ymax"), _bounds(ship), strict=True)))


def _rotated(ship: Ship) -> str:
    corners = ship.to_scene(BOX).round().astype(int).ravel().tolist()
    return _element("rotated_bndbox", **dict(zip(CORNERS, corners, strict=True)))


def _xml(name: str, scene: Scene, shapes: list[str]) -> bytes:
    lines = [
        f"<filename>{name}.jpg</filename>",
        _element("size", width=scene.width, height=scene.height, depth=1),
        *(f"<object><name>ship</name>{shape}</object>" for shape in shapes),
    ]
    return "<annotation>\n\t{}\n</annotation>\n".format("\n\t".join(lines)).encode()


def _coco(scenes: dict[str, Scene]) -> bytes:
    images, ships = [], []
    for name, scene in scenes.items():
        images.append(
            {"file_name": f"{name}.jpg", "height": scene.height, "width": scene.width, "id": int(name)}
        )
        for ship in scene.ships:
            ring = ship.to_scene(HULL).round(2).ravel().tolist()
            left, top, right, bottom = _bounds(ship)
            ships.append(
                {
                    "area": round(ring_area(ring), 4),
                    "iscrowd": 0,
                    "image_id": int(name),
                    "bbox": [left, top, right - left, bottom - top],
                    "category_id": 0,
                    "segmentation": [ring],
                }
            )
    annotations = [ship | {"id": number} for number, ship in enumerate(ships, start=1)]
    return msgspec.json.encode(
        {"images": images, "annotations": annotations, "categories": [{"id": 0, "name": "ship"}]}
    )
