"""Run by the detector benchmarks in Ultralytics' own environment. Each line in gets a time in seconds out.

A line is `MODEL THREADS`, to time that model on image.npy. The model `sahi` is SAHI with YOLO11n.
The weights are random, so nothing is downloaded and there are no boxes to merge and no masks to draw,
which favours the peer.
"""

import os
import sys
import time
from functools import cache

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}
answers, sys.stdout = sys.stdout, sys.stderr

import numpy as np  # noqa: E402
import torch  # noqa: E402
from PIL import Image  # noqa: E402
from ultralytics import YOLO  # noqa: E402

Image.MAX_IMAGE_PIXELS = None


@cache
def yolo(name: str) -> YOLO:
    model = YOLO(f"{name}.yaml")
    model.model = type(model.model)(f"{name}.yaml", nc=1, verbose=False)
    # Its first prediction sets the number of threads, so that must not be a timed one.
    model.predict(np.zeros((64, 64, 3), np.uint8), device="cpu", verbose=False)
    return model


def whole(name: str):
    model = yolo(name)
    return lambda image: model.predict(image, imgsz=image.shape[:2], device="cpu", verbose=False)


def sliced():
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction

    model = AutoDetectionModel.from_pretrained(
        "ultralytics", model=yolo("yolo11n"), device="cpu", image_size=640
    )
    options = {"slice_height": 640, "slice_width": 640, "perform_standard_pred": False, "verbose": 0}
    get_sliced_prediction(np.zeros((640, 640, 3), np.uint8), model, **options)  # it too sets the threads
    return lambda image: get_sliced_prediction(image, model, **options)


for line in sys.stdin:
    name, threads = line.split()
    detect = sliced() if name == "sahi" else whole(name)
    image = np.load("image.npy")[..., None].repeat(3, 2)
    torch.set_num_threads(int(threads))
    start = time.perf_counter()
    detect(image)
    elapsed = time.perf_counter() - start
    assert torch.get_num_threads() == int(threads)
    time.sleep(0.02)  # its idle threads spin for a while, and would slow the next detector
    print(elapsed, file=answers, flush=True)
