"""YOLO11n, for the detector's benchmark. It runs in Ultralytics' own environment.

The weights are random, so nothing is downloaded and there are no boxes to merge and no masks to draw,
which favours the peer.
"""

import os
from functools import cache, partial

import numpy as np
from timing import serve

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_VERBOSE": "false"}

from ultralytics import YOLO


@cache
def yolo(name: str) -> YOLO:
    model = YOLO(f"{name}.yaml")
    model.model = type(model.model)(f"{name}.yaml", nc=1, verbose=False)
    # Its first prediction sets the number of threads, so that must not be a timed one.
    model.predict(np.zeros((64, 64, 3), np.uint8), device="cpu", verbose=False)
    return model


def prepare(name: str, grey: np.ndarray):
    colour = grey[..., None].repeat(3, 2)
    return partial(yolo(name).predict, colour, imgsz=grey.shape, device="cpu", verbose=False)


if __name__ == "__main__":
    serve(prepare)
