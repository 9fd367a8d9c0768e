"""One set of detections, written as each framework writes it, and wrapped as people wrap files."""

import gzip
import io
import json
import math
import zipfile
from typing import NamedTuple

import numpy as np
from pycocotools import mask as coco_mask

from tests.evaluator.generated import rle_of


class Detection(NamedTuple):
    name: str
    size: tuple  # of the image
    score: float
    box: tuple  # left, top, width, height
    angle: float  # radians, clockwise about the centre

    @property
    def id(self):
        return int(self.name)

    @property
    def xyxy(self):
        x, y, width, height = self.box
        return [x, y, x + width, y + height]

    @property
    def cxcywh(self):
        x, y, width, height = self.box
        return [x + width / 2, y + height / 2, width, height]

    @property
    def corners(self):
        x, y, width, height = self.cxcywh
        turn = complex(math.cos(self.angle), math.sin(self.angle))
        offsets = (complex(a * width, b * height) / 2 * turn for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1)))
        return [value for offset in offsets for value in (x + offset.real, y + offset.imag)]

    @property
    def rle(self):
        return rle_of([self.corners], *self.size)

    @property
    def pixels(self):
        return coco_mask.decode(self.rle)

    @property
    def runs(self):
        changes = np.flatnonzero(np.diff(self.pixels.ravel("F"), prepend=0))
        return np.diff([0, *changes, math.prod(self.size)]).tolist()

    def scaled(self, numbers, side=1):
        """As in an image stretched to a square of that side."""
        return [number / self.size[at % 2] * side for at, number in enumerate(numbers)]


def detections(dataset, task, seed, ships=None):
    """A fair detector's, with tied scores."""
    rng, found = np.random.default_rng(seed), []
    labels = dataset.labels("bbox" if task == "bbox" else "rbox")
    for image, numbers in list(zip(labels.image, labels.numbers(), strict=True))[:ships]:
        box, angle = numbers, 0.0
        if task != "bbox":
            a, b, c, _ = (complex(*point) for point in np.reshape(numbers, (4, 2)))
            centre, width, height, angle = (a + c) / 2, abs(b - a), abs(c - b), float(np.angle(b - a))
            box = centre.real - width / 2, centre.imag - height / 2, width, height
        for noise in (0.4, 2)[: rng.integers(1, 3)]:
            moved = np.abs(box + rng.normal(0, noise, 4)).tolist()
            size, score = tuple(dataset.test.size[image].tolist()), int(rng.integers(1, 20)) / 20
            found.append(Detection(dataset.test.names[image], size, score, tuple(moved), angle))
    return found


def rows(found, fields, image=lambda d: d.id):
    return [{"image_id": image(d), "score": d.score, **fields(d)} for d in found]


def results(fields, image=lambda d: d.id, **options):
    return lambda found: ({"results.json": json.dumps(rows(found, fields, image), indent=1)}, options)


def _images(found, side):
    sizes = {d.name: (side, side) if side else d.size for d in found}
    return [
        {"id": id, "file_name": f"{name}_jpg.rf.0a1b2c.jpg", "width": width, "height": height}
        for id, (name, (width, height)) in enumerate(sizes.items())
    ]


def renumbered(fields, side=None, whole=False):
    def write(found):
        images = _images(found, side)
        ids = {image["file_name"][:6]: image["id"] for image in images}
        listed = rows(found, fields, lambda d: ids[d.name])
        if whole:
            return {"all.json": json.dumps({"info": {}, "annotations": listed, "images": images})}, {}
        return {"results.json": json.dumps(listed)}, {"id_map": json.dumps({"images": images}).encode()}

    return write


def text(numbers, name=lambda d: d.name, number=repr):
    def line(d):
        return " ".join([name(d), *map(number, [d.score, *numbers(d)])]) + "\n"

    return lambda found: ({"Task_ship.txt": "".join(map(line, found))}, {})


def labels(numbers, name=lambda d: d.name):
    def write(found):
        files = {}
        for d in found:
            path, line = f"labels/{name(d)}.txt", " ".join(map(repr, [0, *d.scaled(numbers(d)), d.score]))
            files[path] = files.get(path, "") + line + "\n"
        return files, {}

    return write


def text_per_image(numbers, category="ship"):
    def write(found):
        files = {}
        for d in found:
            path, line = f"detection-results/{d.name}.txt", " ".join(map(repr, [d.score, *numbers(d)]))
            files[path] = f"{files.get(path, '')}{category} {line}\n"
        return files, {}

    return write


def table(header, cells, delimiter=",", mark="."):
    def line(d):
        return delimiter.join(str(cell).replace(".", mark) for cell in cells(d)) + "\n"

    return lambda found: (
        {"ships.csv": delimiter.join(header.split()) + "\n" + "".join(map(line, found))},
        {},
    )


def _box(d):
    return {"bbox": d.box}


def _turned(factor):
    return lambda d: {"bbox": [*d.cxcywh, d.angle * factor]}


DEGREES = 180 / math.pi
SPELLINGS = {
    "bbox": {
        "MMDetection": results(lambda d: {"bbox": d.box, "category_id": 1}),
        "YOLOX": results(lambda d: {"segmentation": [], "bbox": d.box, "category_id": 0}),
        "Ultralytics": results(lambda d: {"bbox": d.box, "file_name": f"{d.name}.jpg"}, lambda d: 5),
        "id as text": results(_box, lambda d: str(d.id)),
        "id as a float": results(_box, lambda d: float(d.id)),
        "name": results(
            lambda d: {"bbox": d.box, "category_id": "ship", "x": {"y": [None]}}, lambda d: d.name
        ),
        "Windows path": results(_box, lambda d: f"D:\\数据 1\\Test\\{d.name}.JPG"),
        "path": results(_box, lambda d: f"/data/v1.0/{d.name}.png"),
        "corners": results(lambda d: {"bbox": d.xyxy}, box_format="xyxy"),
        "centres": results(lambda d: {"bbox": d.cxcywh}, box_format="cxcywh"),
        "id map": renumbered(_box),
        "stretched, id map": renumbered(lambda d: {"bbox": d.scaled(d.box, 640)}, 640),
        "stretched document": renumbered(lambda d: {"bbox": d.scaled(d.box, 416)}, 416, whole=True),
        "VOC": text(lambda d: d.xyxy),
        "VOC, bare ids": text(lambda d: d.xyxy, lambda d: str(d.id), "{:.17e}".format),
        "VOC, paths": text(lambda d: d.xyxy, lambda d: f"C:\\my data\\{d.name}.jpg"),
        "YOLO": labels(lambda d: d.cxcywh),
        "YOLO, Roboflow": labels(lambda d: d.cxcywh, lambda d: f"{d.name}_jpg.rf.9f8e7d"),
        "text per image": text_per_image(lambda d: d.xyxy),
        "text per image, class 0": text_per_image(lambda d: d.xyxy, "0"),
        "text per image, two words": text_per_image(lambda d: d.xyxy, "cargo ship"),
        "CSV": table("image xmin ymin xmax ymax score", lambda d: [d.name, *d.xyxy, d.score]),
        "CSV, German": table("image_id score x y w h", lambda d: [d.id, d.score, *d.box], ";", ","),
        "CSV, centres": table("file cx cy w h conf class", lambda d: [d.name, *d.cxcywh, d.score, "ship"]),
    },
    "rbox": {
        "Paddle": results(lambda d: {"bbox": d.corners}),
        "Ultralytics": results(lambda d: {"rbox": [1, 1, 1, 1, 0], "poly": d.corners}),
        "Ultralytics, no poly": results(lambda d: {"rbox": [*d.cxcywh, d.angle]}),
        "MMRotate": results(_turned(1)),
        "MMRotate, oc": results(lambda d: {"bbox": [*d.cxcywh[:2], *d.box[:1:-1], d.angle + math.pi / 2]}),
        "Detectron2": results(_turned(-DEGREES)),
        "degrees, clockwise": results(_turned(DEGREES), angle="deg-cw"),
        "radians, counter-clockwise": results(_turned(-1), angle="rad-ccw"),
        "stretched document": renumbered(lambda d: {"bbox": d.scaled(d.corners, 640)}, 640, whole=True),
        "DOTA": text(lambda d: d.corners),
        "DOTA, crossed": text(lambda d: [d.corners[at] for at in (0, 1, 4, 5, 2, 3, 6, 7)]),
        "YOLO": labels(lambda d: d.corners),
        "text per image": text_per_image(lambda d: d.corners),
        "text per image, angle": text_per_image(lambda d: [*d.cxcywh, d.angle]),
        "CSV": table("name score x1 y1 x2 y2 x3 y3 x4 y4", lambda d: [d.name, d.score, *d.corners]),
        "CSV, angle": table("image x y w h angle score", lambda d: [d.name, *d.cxcywh, d.angle, d.score]),
        "CSV, list": table("image_id bbox score", lambda d: [d.id, f'"{[*d.cxcywh, d.angle]}"', d.score]),
    },
    "segm": {
        "Paddle": results(lambda d: {"segmentation": d.rle}),
        "MMDetection": results(lambda d: {"bbox": [0, 0, 200, 200], "segmentation": d.rle}),
        "uncompressed": results(lambda d: {"segmentation": {"counts": d.runs, "size": d.size[::-1]}}),
        "polygons": results(lambda d: {"segmentation": [d.corners]}),
        "mixed": results(lambda d: {"segmentation": d.rle if d.score > 0.5 else [d.corners, [3, 3, 9, 9]]}),
        "stretched, id map": renumbered(lambda d: {"segmentation": [d.scaled(d.corners, 640)]}, 640),
    },
}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def plain(files):
    return zipped(files) if len(files) > 1 else next(iter(files.values())).encode()


def _edited(edit):
    return lambda files: plain({name: edit(name, content) for name, content in files.items()})


def _from_finder(files):
    clutter = {
        "run 1/": "",
        "run 1/.DS_Store": b"\0\0\0\1Bud1",
        "run 1/labels/classes.txt": "ship\n",
        "run 1/000001.jpg": b"\xff\xd8\xff\xe0",
        "run 1/args.yaml": "imgsz: 640\n",
        "run 1/config.json": '{"imgsz": 640}',
        "run 1/weights/last.pt": b"PK\x03\x04",
        **{f"__MACOSX/run 1/._{name}": b"\0\5\x16\7" for name in files},
    }
    return zipped(clutter | {f"run 1/{name}": content for name, content in reversed(files.items())})


WRAPPINGS = {
    "plain": plain,
    "gzip": lambda files: gzip.compress(plain(files), mtime=0) if len(files) == 1 else zipped(files),
    "stored": lambda files: zipped(files, zipfile.ZIP_STORED),
    "Finder": _from_finder,
    "backslashes": lambda files: zipped({f"结果/{name}".replace("/", "\\"): files[name] for name in files}),
    "Notepad": _edited(lambda _, content: "\ufeff" + content.replace("\n", "\r\n")),
    "blank lines": _edited(lambda _, content: "\n " + content.replace("\n", " \n\t\n").rstrip()),
    "tabs": _edited(lambda name, content: content.replace(" ", " \t ") if ".txt" in name else content),
}
