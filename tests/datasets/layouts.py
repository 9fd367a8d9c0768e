"""One small set, written in each of the layouts that datasets are distributed in."""

import io
import json
import math
from functools import cache

from PIL import Image

WIDTH, HEIGHT = 300, 210
SHIPS = {  # by split and image, as x, y, width and height
    "train": {"01_1_1": [[5, 7, 40, 20]], "02_1_1": []},
    "val": {"09_1_1": [[9, 9, 30, 31]]},
    "test": {"11_1_1": [[10, 20, 32, 32], [100, 50, 97, 101]], "11_1_2": [], "Gao_ship.02": [[1, 2, 17, 29]]},
}
EACH = [(split, name, boxes) for split, images in SHIPS.items() for name, boxes in images.items()]


@cache
def pixels(name):
    file = io.BytesIO()
    Image.new("L", (WIDTH, HEIGHT)).save(file, "JPEG", comment=name)
    return file.getvalue()


def corners(box):
    x, y, width, height = box
    return [x, y, x + width, y, x + width, y + height, x, y + height]


def voc(boxes, size=(WIDTH, HEIGHT), name="ship"):
    objects = [
        f"<object><name>{name}</name><Difficult>0</Difficult><bndbox><xmin>{x}</xmin><ymin>{y}</ymin>"
        f"<xmax>{x + width}</xmax><ymax>{y + height}</ymax></bndbox></object>"
        for x, y, width, height in boxes
    ]
    stated = "<size><width>{}</width><height>{}</height></size>".format(*size)
    return f"<annotation><folder>船舶</folder>{stated}{''.join(objects)}</annotation>"


def yolo_line(numbers, category=0):
    return f"{category} " + " ".join(f"{one / (WIDTH, HEIGHT)[at % 2]:.6f}" for at, one in enumerate(numbers))


def yolo(boxes):
    return "\r\n".join(yolo_line([x + w / 2, y + h / 2, w, h]) for x, y, w, h in boxes)


def yolo_rotated(boxes):
    return "\n".join(yolo_line(corners(box)) for box in boxes)


def yolo_polygons(boxes):
    return "\n".join(yolo_line([*corners(box), box[0], box[1] + 1]) for box in boxes)


def dota(boxes):
    lines = [" ".join(map(str, corners(box))) + " ship 0" for box in boxes]
    return "\n".join(["imagesource:GF3", "gsd:null", *lines])


def coco(splits, id_of=lambda number: number, category=1, shape=lambda box: {"bbox": box}, **others):
    """Each file numbers its images from 0."""
    images = [(name, boxes) for split, name, boxes in EACH if split in splits]
    document = {
        "images": [
            {"id": id_of(number), "file_name": f"{name}.jpg", "width": WIDTH, "height": HEIGHT}
            for number, (name, _) in enumerate(images)
        ],
        "annotations": [
            {"image_id": id_of(number), "category_id": category, "iscrowd": None, **shape(box)}
            for number, (_, boxes) in enumerate(images)
            for box in boxes
        ],
    }
    return json.dumps(document | others)


def turned(box, angle, **others):
    """The same box, as centre, sides and a quarter turn."""
    x, y, width, height = box
    return {"bbox": [x + width / 2, y + height / 2, height, width, angle], **others}


def each(label, content, image):
    files = {label.format(split=split, name=name): content(boxes) for split, name, boxes in EACH}
    return files | images(image)


def images(path):
    return {path.format(split=split, name=name) + ".jpg": pixels(name) for split, name, _ in EACH}


def lists(folder, line="{}"):
    return {f"{folder}{split}.txt": "\n".join(map(line.format, names)) for split, names in SHIPS.items()}


def coco_files(path, **options):
    return {path.format(split): coco([split], **options) for split in SHIPS}


SCENES = {"inshore": ["01_1_1", "11_1_1"], "offshore": ["02_1_1", "11_1_2", "Gao_ship.02"]}
SAR_CLASSES = [{"id": id_, "name": name} for id_, name in enumerate(["ship", "aircraft", "car"])]
BOXES, ROTATED = ("bbox",), ("bbox", "rbox")
# By name: the files, and the kinds of label that they give.
LAYOUTS = {
    "VOC": (each("Annotations/{name}.xml", voc, "JPEGImages/{name}") | lists("ImageSets/Main/"), BOXES),
    "VOC with no sizes, in GBK": (
        each("{split}/{name}.xml", lambda boxes: voc(boxes, (0, 0)).encode("gbk"), "{split}/{name}"),
        BOXES,
    ),
    "LS-SSDD": (
        each("Annotations_sub/{name}.xml", voc, "JPEGImages_sub/{name}")
        | {"Annotations/11.xml": voc([], (24000, 16000)), "JPEGImages/11.jpg": b""}
        | lists("ImageSets/Main/")
        | {f"ImageSets/Main/test_{scene}.txt": "\n".join(names[1:]) for scene, names in SCENES.items()},
        BOXES,
    ),
    "LS-SSDD's mirror": (
        each(
            "Annotations_sub/Annotations_sub/{name}.xml",
            voc,
            "JPEGImages_sub_{split}/JPEGImages_sub_{split}/{name}",
        ),
        BOXES,
    ),
    "flat YOLO with lists": (each("{name}.txt", yolo, "{name}") | lists("", "/data/{}.jpg"), BOXES),
    "YOLO": (
        {
            path: content
            for path, content in each("labels/{split}/{name}.txt", yolo, "images/{split}/{name}").items()
            if content
        }
        | {"data.yaml": "path: /home/me/ships\ntrain: images/train\nval: images/val\nnames:\n  0: ship\n"},
        BOXES,
    ),
    "YOLO from Roboflow": (
        each("{split}/labels/{name}.txt", yolo_rotated, "{split}/images/{name}")
        | {"data.yaml": "train: ../train/images\nval: ../val/images\ntest: ../test/images\nnames: ['ship']"},
        ROTATED,
    ),
    "YOLO with its own lists": (
        each("labels/all/{name}.txt", yolo_polygons, "images/all/{name}")
        | lists("lists/my_", "./images/all/{}.jpg")
        | {"sar.yaml": "".join(f"{one}: D:\\sar\\lists\\my_{one}.txt\n" for one in SHIPS) + "names: [ship]"},
        ("bbox", "segm"),
    ),
    "DOTA": (each("{split}/labelTxt/{name}.txt", dota, "{split}/images/{name}"), ROTATED),
    "DOTA for MMRotate": (each("{split}/annfiles/{name}.txt", dota, "{split}/images/{name}"), ROTATED),
    "HRSID": (
        coco_files("annotations/{}2017.json")
        | {
            "annotations/train_test2017.json": coco(SHIPS),
            "inshore_offshore/inshore.json": coco(["train", "test"]),
        }
        | images("JPEGImages/{name}"),
        BOXES,
    ),
    "SARDet-100K": (
        coco_files("Annotations/{}.json", category=0, categories=SAR_CLASSES)
        | images("JPEGImages/{split}/{name}"),
        BOXES,
    ),
    "prefixed names and text ids": (
        coco_files("Ships_instances_{}.json", id_of="scene-{}".format)
        | {"predictions_test.json": "[]"}
        | images("Images/{split}/{name}"),
        BOXES,
    ),
    "five numbers in degrees": (
        coco_files("{}.json", shape=lambda box: turned(box, 90)) | images("{name}"),
        ROTATED,
    ),
    "five numbers in radians": (
        coco_files("{}.json", shape=lambda box: turned(box, -math.pi / 2)) | images("{name}"),
        ROTATED,
    ),
}


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root
