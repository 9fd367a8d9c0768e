"""A generated COCO set of SAR-Ship-Dataset's size, and a tenth of it, through every interface.

python benchmarks/datasets.py
"""

import contextlib
import io
import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import hotcoco
import numpy as np
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import ssdd_client
import ssdd_eval
from ssdd_eval.tasks import TASKS

sys.path.append(str(Path(__file__).parents[1]))
from tests.server.processes import Site

TEST_IMAGES = (900, 9000)
TRAIN_PER_TEST = 3.4
SIDE, SCENES, DETECTIONS_AN_IMAGE = 256, 500, 10


def make_scene(random: np.random.Generator) -> tuple[bytes, np.ndarray]:
    boxes = random.integers((0, 0, 12, 12), (210, 210, 40, 40), (random.geometric(0.75), 4))
    pixels = random.rayleigh(12, (SIDE, SIDE))
    # Not exactly on the labels, or the site would hold CFAR's entry as a copy of them.
    for x, y, width, height in (boxes + random.integers(-3, 4, boxes.shape)).clip(0):
        pixels[y : y + height, x : x + width] += 170
    jpeg = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(jpeg, "JPEG", quality=30)
    return jpeg.getvalue(), boxes


def write_set(root: Path, test_images: int) -> Path:
    """Returns a prediction file for it."""
    random = np.random.default_rng(0)
    scenes = [make_scene(random) for _ in range(SCENES)]
    (root / "images").mkdir(parents=True)
    rows = []
    for split, count in (("train", int(TRAIN_PER_TEST * test_images)), ("test", test_images)):
        images, ships = [], []
        for id_ in range(1, count + 1):
            name = f"{split}_{id_}.jpg"
            jpeg, boxes = scenes[id_ % SCENES]
            # Decoders ignore what follows a JPEG's end, and it makes each file distinct.
            (root / "images" / name).write_bytes(jpeg + random.bytes(random.integers(8, 2000)))
            images.append({"id": id_, "file_name": name, "width": SIDE, "height": SIDE})
            for box in boxes.tolist():
                ship = {"image_id": id_, "category_id": 1, "bbox": box, "area": box[2] * box[3], "iscrowd": 0}
                ships.append(ship | {"id": len(ships) + 1})
            if split == "test":
                error = random.uniform(1, 5, DETECTIONS_AN_IMAGE)
                shift = error[:, None] * random.uniform(-1, 1, (len(error), 4))
                found = np.resize(boxes, shift.shape) + shift
                rows += [
                    {"image_id": id_, "category_id": 1, "bbox": box, "score": score}
                    for box, score in zip(found.round(2).tolist(), (1 / error).round(5).tolist(), strict=True)
                ]
        document = {
            "info": {},
            "images": images,
            "annotations": ships,
            "categories": [{"id": 1, "name": "ship"}],
        }
        (root / f"{split}.json").write_text(json.dumps(document))
    (root / "predictions.json").write_text(json.dumps(rows))
    return root / "predictions.json"


def peer_ap(labels_class: type, scorer_class: type, root: Path, predictions: Path) -> float:
    with contextlib.redirect_stdout(io.StringIO()):
        labels = labels_class(str(root / "test.json"))
        scorer = scorer_class(labels, labels.loadRes(str(predictions)), "bbox")
        scorer.evaluate(), scorer.accumulate(), scorer.summarize()
    return scorer.stats[0]


def measure(folder: Path, test_images: int) -> dict[str, float]:
    seconds = {}

    def timed(step: str, work: Callable, runs: int = 1):
        for _ in range(runs):
            start = time.perf_counter()
            result = work()
            seconds[step] = min(seconds.get(step, np.inf), time.perf_counter() - start)
        return result

    root = folder / "ships"
    file = write_set(root, test_images)
    dataset = timed("load_dataset", lambda: ssdd_eval.load_dataset(root), 3)
    report = timed("evaluate", lambda: ssdd_eval.evaluate(file, dataset, bootstrap=0), 3)
    timed("evaluate, with intervals", lambda: ssdd_eval.evaluate(file, dataset))
    scores = [
        timed("hotcoco, from files", lambda: peer_ap(hotcoco.COCO, hotcoco.COCOeval, root, file), 3),
        timed("pycocotools, from files", lambda: peer_ap(COCO, COCOeval, root, file)),
    ]
    timed("export as YOLO", lambda: TASKS["bbox"].export(dataset, folder / "yolo", "yolo"))
    with Site() as site:
        timed("server's load, with CFAR", lambda: site.manage("load_dataset", root, "--public-labels"))
        with ssdd_client.Client(site.url, site.token("bench")) as client:
            entry = timed(
                "submit, until scored", lambda: client.submit(file, "bbox", "Net", dataset="ships"), 2
            )
            assert [row["method"] for row in client.leaderboard("bbox", "ships")["entries"]] == ["CFAR"]
    np.testing.assert_allclose([*scores, entry.AP], report.subsets["all"]["AP"], atol=1e-9, rtol=0)
    return seconds


def main() -> None:
    columns = []
    for test_images in TEST_IMAGES:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(Path(folder), test_images))
    small, large = columns
    print(f"{'seconds, by test images':28}{TEST_IMAGES[0]:8}{TEST_IMAGES[1]:8}  growth")
    for step in small:
        print(f"{step:28}{small[step]:8.3f}{large[step]:8.3f}{large[step] / small[step]:7.1f}×")


if __name__ == "__main__":
    main()
